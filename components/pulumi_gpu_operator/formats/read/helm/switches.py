"""Reads the chart's keys that do not map to exactly one field of the model."""

import re
from dataclasses import replace
from typing import Any

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.findings import Severity
from pulumi_gpu_operator.core.tree import dotted, get, map_scalars, put, scalars_in
from pulumi_gpu_operator.core.yaml_text import dump_yaml
from pulumi_gpu_operator.formats.read.conform import plain
from pulumi_gpu_operator.formats.read.documents import Budget
from pulumi_gpu_operator.formats.read.installs import GPU_OPERATOR
from pulumi_gpu_operator.formats.read.installs.install import is_chart
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu import chart as chart
from pulumi_gpu_operator.nfd import behaviours as nfd_behaviours

from .hooks import read_hooks
from .values import Values

ONE_FILE = {"migManager": "config.yaml", "dcgmExporter": "dcgm-metrics.csv"}
CREATES_CONFIG = ("devicePlugin", "migManager", "dcgmExporter")
DEFAULT_DRIVER = "driver.nvidiaDriverCRD"
NAME_LABEL = "app.kubernetes.io/name"
MANAGER_LABEL = ("daemonsets", "labels", "app.kubernetes.io/managed-by")
ESCAPED_BRACES = "{{`{{`}}"
_RELEASE_FIELD = re.compile(r"\{\{-?\s*\$?\.Release\.(Namespace|Name)\s*-?\}\}")


def read_switches(values: Values) -> None:
    _policy_kind(values)
    _default_driver(values)
    for section in CREATES_CONFIG:
        _config_map(values, section)
    _plugin_default(values)
    _nfd_image(values)
    _nfd_pull_secrets(values)
    _name_override(values)
    _extra_objects(values)
    read_hooks(values)
    if plain(get(values.settings, "operator.scc")) is True:
        values.reading.implied["platform"] = "openshift"


def _set(values: Values, path: str, value: Any) -> None:
    """Sets a value unless the user gave something other than a map above it, which is reported by itself."""
    steps = path.split(".")
    if all(isinstance(get(values.settings, tuple(steps[:n]), {}), dict) for n in range(1, len(steps))):
        put(values.settings, path, value)


def _policy_kind(values: Values) -> None:
    policy, cluster = values.switch("clusterPolicy.deployCR", True), values.switch("gpuCluster.deployCR", False)
    values.record_source("policyKind", "clusterPolicy.deployCR" if cluster is False else "gpuCluster.deployCR")
    if policy is UNKNOWN or cluster is UNKNOWN:
        values.reading.unknown.add(("policyKind",))
    elif cluster or not policy:
        values.settings["policyKind"] = "GPUCluster" if cluster else "none"
    if policy is True and cluster is True:
        message = "A ClusterPolicy and a GPUCluster cannot both exist."
        values.report(
            "one-root-resource", "error", "gpuCluster.deployCR", message, "Set `clusterPolicy.deployCR: false`."
        )
    driver, use_crd = (get(values.settings, f"driver.{key}") for key in ("enabled", "useNvidiaDriverCRD"))
    is_known = driver is not UNKNOWN and use_crd is not UNKNOWN
    if cluster is True and is_known and plain(driver) is not False and not use_crd:
        message, fix = "With a GPUCluster, only NVIDIADrivers can install the driver.", "Set it to true."
        values.report("chart-refuses-values", "error", f"{DEFAULT_DRIVER}.enabled", message, fix, corrected=True)
        _set(values, "driver.useNvidiaDriverCRD", True)


def _default_driver(values: Values) -> None:
    first = ("nvidiaDrivers", 0)
    values.record_source("nvidiaDrivers", DEFAULT_DRIVER)
    values.record_source(first, "driver")
    own = {key: values.own.get(f"{DEFAULT_DRIVER}.{key}") for key in ("driverType", "nodeSelector")}
    own = {key: value for key, value in own.items() if value is UNKNOWN or (value and value != "gpu")}
    for key in own:
        values.record_source((*first, key), f"{DEFAULT_DRIVER}.{key}")
    wanted = values.switch(f"{DEFAULT_DRIVER}.deployDefaultCR", True)
    in_use = plain(get(values.settings, "driver.useNvidiaDriverCRD")) not in (None, False, "false")
    driver_off = plain(get(values.settings, "driver.enabled")) is False
    # The older charts render it even with the driver off.
    needs_entry = values.reading.release.has(behaviours.CHART_IGNORES_DRIVER_SWITCH) if driver_off else bool(own)
    if wanted is UNKNOWN:
        values.reading.unknown.add(("nvidiaDrivers",))
    elif in_use and not wanted:
        values.settings["nvidiaDrivers"] = []
    elif in_use and needs_entry:
        values.settings["nvidiaDrivers"] = [{"name": "default", **own}]
        return
    for key in own:
        message = "The chart reads this only for the NVIDIADriver that it creates, and it creates none."
        values.report("ignored-key", "warning", f"{DEFAULT_DRIVER}.{key}", message)


def _config_map(values: Values, section: str) -> None:
    key = f"{section}.config"
    create, data = values.switch(f"{key}.create", False), values.own.get(f"{key}.data")
    name = get(values.settings, f"{key}.name")
    named = name is UNKNOWN or bool(name)
    is_given = named and isinstance(name, str) and name in values.config_maps
    if create is UNKNOWN or data is UNKNOWN:
        values.reading.unknown.add((section, "config", "data"))
    elif create and not data:
        refused = section == "devicePlugin" and values.reading.release.has(behaviours.CHART_REFUSES_EMPTY_PLUGIN_CONFIG)
        is_missing = named and not is_given
        message = "With no `data`, the chart " + ("refuses these values" if refused else "creates no ConfigMap")
        message += ", and the pods wait for the one that `name` gives." if is_missing and not refused else "."
        fix = "Give `data`, or set `create: false` if the ConfigMap comes from elsewhere."
        values.report(
            "config-not-created", "error" if is_missing or refused else "warning", f"{key}.create", message, fix
        )
    elif data and not create:
        message = "Without `create: true`, the chart ignores this and creates no ConfigMap."
        # An umbrella chart's own template may make it from these values.
        in_umbrella = named and is_chart(GPU_OPERATOR, *map(str, values.at(key).path))
        fix = "Set `create: true` and a `name`."
        values.report(
            "config-not-created", "warning" if in_umbrella or is_given else "error", f"{key}.data", message, fix
        )
    elif create:
        if not named:
            message = "With no `name`, the chart renders a ConfigMap without one, which is refused."
            values.report("config-not-created", "error", f"{key}.name", message, "Give a name.", corrected=True)
        _set(values, f"{key}.data", _files(values, section, data))


def _files(values: Values, section: str, data: Any) -> Any:
    """`data` as the text of each file, whatever shape it was given in."""
    key, only = f"{section}.config.data", ONE_FILE.get(section)

    def report(at: Any, message: str, fix: str) -> None:
        values.report("config-wrong-shape", "error", at, message, fix, corrected=True)

    if isinstance(data, str) and only:
        values.record_source((section, "config", "data", only), key)
        if section == "migManager":
            fix = "Put the text under `config.yaml`, with `version: v1` and the layouts under `mig-configs`."
            report(key, "Must map a file name to its text, or the ConfigMap is refused.", fix)
            return {only: data if "mig-configs" in data else _mig_file(data)}
        return {only: data if data.endswith("\n") else f"{data}\n"}
    if not isinstance(data, dict):
        return data
    if section == "dcgmExporter":
        report(key, "Must be the text of the CSV file itself, or the chart fails.", "Write `data: |` and the lines.")
    nested = [name for name, text in data.items() if isinstance(text, dict | list)]
    for name in nested:
        message = "Must be text, or the ConfigMap is refused."
        report((section, "config", "data", name), message, "Put `|-` after the key's colon.")
    return {name: dump_yaml(plain(text)) if name in nested else text for name, text in data.items()}


def _mig_file(layouts: str) -> str:
    return "version: v1\nmig-configs:\n" + "".join(f"  {line}\n" for line in layouts.splitlines())


def _plugin_default(values: Values) -> None:
    config = get(values.settings, "devicePlugin.config")
    if not isinstance(config, dict) or any(value is UNKNOWN for value in config.values()):
        return
    if config.get("default") and not config.get("name") and "data" not in config:
        del config["default"]
        message = "Without `name`, the chart leaves this out, and the device plugin gets no configuration."
        fix = "`name` is the ConfigMap, and `default` is a key inside it: give both."
        is_off = plain(get(values.settings, "devicePlugin.enabled")) is False
        severity: Severity = "warning" if is_off else "error"
        values.report("config-default-without-name", severity, "devicePlugin.config.default", message, fix)


def _nfd_image(values: Values) -> None:
    whole = get(values.settings, "nfd.repository")
    if whole is UNKNOWN:
        _set(values, "nfd.image", UNKNOWN)
    elif isinstance(whole, str) and whole:
        repository, _, image = whole.rpartition("/")
        values.settings["nfd"] |= {"repository": repository or "docker.io/library", "image": image}


def _nfd_pull_secrets(values: Values) -> None:
    keys = (f"{chart.NFD}.imagePullSecrets", "global.imagePullSecrets", f"{chart.NFD}.global.imagePullSecrets")
    key = next((key for key in keys if values.own.get(key) is UNKNOWN or values.own.get(key)), None)
    if key is None:
        return
    values.record_source("nfd.imagePullSecrets", key)
    secrets, in_use = values.own[key], plain(get(values.settings, "nfd.enabled")) is not False
    if isinstance(secrets, list):
        if in_use and any(isinstance(item, str) for item in secrets):
            message = "NFD takes objects here, unlike every other component, so its pods are refused."
            values.report("invalid-value", "error", key, message, "Write each as `- name: ...`.", corrected=True)
        secrets = [item.get("name", item) if isinstance(item, dict) else item for item in secrets]
    _set(values, "nfd.imagePullSecrets", secrets)
    if values.reading.release.has(nfd_behaviours.CHART_PRUNES_WITHOUT_SECRET) and in_use:
        values.report("helm-hook", "warning", key, *chart.PRUNE_WITHOUT_SECRET)
    if key == keys[1]:
        message = "Only NFD reads this. The operator and each operand have an `imagePullSecrets` of their own."
        values.report("ignored-key", "warning", key, message, "`--pull-secret` sets them all.")


def _name_override(values: Values) -> None:
    name = values.own.get("nameOverride")
    if not isinstance(name, str) or name in ("", "gpu-operator"):
        return
    name = name[:63].removesuffix("-")
    labels = get(values.settings, "operator.labels", {})
    if isinstance(labels, dict):
        _set(values, "operator.labels", {NAME_LABEL: name, **labels})
    if "policyKind" not in values.settings and not get(values.settings, MANAGER_LABEL):
        # As a setting it would reach the NVIDIADriver too, and restart the driver of an install taken over.
        put(values.settings, ("overrides", "ClusterPolicy", "spec", *MANAGER_LABEL), name)


def _extra_objects(values: Values) -> None:
    """The chart passes each through Helm's templating. Of that, only the release's name and namespace are known."""
    given = values.own.get("extraObjects")
    if not isinstance(given, list):
        if given is UNKNOWN or given:
            values.settings["extraObjects"] = given
        return
    tree = values.reading.tree
    known = {"Namespace": tree.get("namespace", "gpu-operator"), "Name": tree.get("releaseName", "gpu-operator")}

    def expand(value: Any) -> Any:
        return _RELEASE_FIELD.sub(lambda m: known[m[1]], value) if isinstance(value, str) else value

    objects, templated, budget = [], [], Budget()
    for index, item in enumerate(given):
        expanded = map_scalars(item, expand)
        if any("{{" in f"{dotted(path)} {value}".replace(ESCAPED_BRACES, "") for path, value in scalars_in(expanded)):
            templated.append(item)
            continue
        expanded = map_scalars(expanded, lambda v: v.replace(ESCAPED_BRACES, "{{") if isinstance(v, str) else v)
        source = values.at(("extraObjects", index))
        if isinstance(item, str):
            objects += [document.tree for document in budget.embedded(replace(source, tree=expanded))]
        else:
            objects.append(expanded)
    if templated:
        values.unsupported(("extraObjects",), templated, "Some of the objects use Helm's templating: write them out.")
    if objects:
        values.settings["extraObjects"] = objects
