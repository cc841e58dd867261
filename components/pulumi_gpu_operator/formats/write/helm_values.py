"""An effective configuration as values for NVIDIA's chart.

The values are checked by reading them back, so the two directions cannot drift apart.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.product import Part
from pulumi_gpu_operator.core.release import split_image
from pulumi_gpu_operator.core.tree import (
    Path,
    Tree,
    copied,
    dotted,
    get,
    is_empty,
    map_scalars,
    merge,
    pick,
    put,
    remove,
    scalars_in,
    split_path,
)
from pulumi_gpu_operator.formats.read.helm.ignored import crd_defaults
from pulumi_gpu_operator.formats.read.helm.reader import read_helm
from pulumi_gpu_operator.formats.read.helm.spelling import CHART_SECTIONS, chart_reads, field_at, to_helm
from pulumi_gpu_operator.formats.read.helm.switches import (
    CREATES_CONFIG,
    DEFAULT_DRIVER,
    ESCAPED_BRACES,
    MANAGER_LABEL,
    NAME_LABEL,
)
from pulumi_gpu_operator.formats.read.reading import Reading
from pulumi_gpu_operator.formats.read.source import Source, settings_in
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu import chart as chart
from pulumi_gpu_operator.gpu.model.sections import SECTIONS
from pulumi_gpu_operator.gpu.resolved import ResolvedDriver
from pulumi_gpu_operator.nfd import behaviours as nfd_behaviours
from pulumi_gpu_operator.stack import render

_DEFAULT_FIX = "Leave it out, or apply this library's own objects: `gpuop render` prints them."
_CHART_FAULT_RULES = ("chart-changes-value", "chart-refuses-values", "null-breaks-chart")
# The chart's templates put a colon before the version of these images, even if it is a digest.
_IMAGES_JOINED_BY_COLON = ("operator", "validator", "nodeStatusExporter", "driver.manager", "nfd")


def helm_values(config: Config, keep: Tree | None = None) -> Tree:
    """Only what differs from the chart's defaults. `keep` holds values that the model does not, as for hook Jobs."""
    if "networkOperator" in config.values:
        at = ("networkOperator",) if config.gave("networkOperator") else ("pools",)
        raise refusal(_refusal(at, "The GPU Operator's chart cannot install the Network Operator."))
    wanted = _chart_settings(config)
    changes = list(_changes(config, wanted, pick(config.release.defaults, CHART_SECTIONS), ()))
    if refused := [*_refusals_of_policy(config), *(change for change in changes if isinstance(change, Finding))]:
        raise refusal(*refused)
    values: Tree = {}
    for path, value in (change for change in changes if not isinstance(change, Finding)):
        put(values, to_helm(path), value)
    _write_switches(config, wanted, values)
    reading = _add_default_driver(config, values)
    if faults := _faults(config, reading):
        raise refusal(*(_refusal(fault.at, fault.message) for fault in faults))
    if extras := _extra_objects(config, reading):
        values["extraObjects"] = map_scalars(extras, _escape_templates)
    for path, value in settings_in(keep or {}):
        put(values, path, [*get(values, path, []), *value] if path == ("extraObjects",) else value)
    return values


def export_findings(config: Config) -> list[Finding]:
    """What the chart will do less well with these values than this library's objects would."""
    if not (
        config.release.has(nfd_behaviours.CHART_PRUNES_WITHOUT_SECRET)
        and config["nfd.enabled"]
        and config["nfd.imagePullSecrets"]
    ):
        return []
    return [Finding("helm-hook", "warning", ("nfd", "imagePullSecrets"), *chart.PRUNE_WITHOUT_SECRET)]


def _chart_settings(config: Config) -> Tree:
    """The sections, without what the chart adds by itself or holds in objects of their own."""
    wanted: Tree = copied(pick(config.values, CHART_SECTIONS))
    remove(wanted, "dcgmExporter.metrics")
    remove(wanted, "dcgmExporter.extraMetrics")
    remove(wanted, ("daemonsets", "labels", "helm.sh/chart"))
    if _name_override(config):
        remove(wanted, ("operator", "labels", NAME_LABEL))
    if config[MANAGER_LABEL] == (_name_override(config) or "gpu-operator"):
        remove(wanted, MANAGER_LABEL)
    for daemon in ("master", "gc"):
        if "maxUnavailable" in (budget := get(wanted, ("nfd", daemon, "podDisruptionBudget"), {})):
            budget.pop("minAvailable", None)
    for key, section in SECTIONS.items():
        for content in section.contents:
            remove(wanted, (key, *split_path(content.data)))
    if config["driver.useNvidiaDriverCRD"]:
        # The chart would repeat these pull secrets in its NVIDIADriver, whose pod has the driver's already.
        for path in ("driver.manager", "gds", "gdrcopy"):
            if set(get(wanted, f"{path}.imagePullSecrets", ())) <= set(config["driver.imagePullSecrets"] or ()):
                remove(wanted, f"{path}.imagePullSecrets")
    for path in _IMAGES_JOINED_BY_COLON:
        image = get(wanted, path, {})
        if "/" in image.get("image", "") and not image.get("repository") and not image.get("version"):
            image.update(split_image(image["image"]))
        if image.get("version", "").startswith("sha256:") and path != "nodeStatusExporter":
            image.update(image=f"{image['image']}@sha256", version=image["version"].removeprefix("sha256:"))
    return wanted


def _name_override(config: Config) -> str | None:
    """The `nameOverride` that sets the name and managed-by labels. Given as labels, they would be duplicate keys."""
    name: str | None = config[("operator", "labels", NAME_LABEL)]
    return name if config["policyKind"] != "ClusterPolicy" or config[MANAGER_LABEL] == name else None


def _changes(config: Config, wanted: Tree, defaults: Tree, above: Path) -> Iterator[tuple[Path, Any] | Finding]:
    for key in {**wanted, **defaults}:
        path, value, default = (*above, key), wanted.get(key), defaults.get(key)
        parent = field_at(above)
        is_field = not above or bool(parent and parent.shape.model)
        if value == default or (default is None and is_field and value in ([], {})):
            continue
        if value is False and default is None and len(path) == 2 and key not in ("use_ocp_driver_toolkit", "enabled"):
            continue
        if is_field and not _chart_has(config, path):
            if not _changes_nothing(config, path, value):
                yield _refusal(path, f"Chart {config.release.version} has no key for this.")
        elif isinstance(value, dict) and (value or isinstance(default, dict)):
            yield from _changes(config, value, default if isinstance(default, dict) else {}, path)
        elif value is not None:
            yield path, value
        elif config["defaults"] == "chart" or not _means_the_same(path, default):
            yield path, None


def _is_blank(value: Any) -> bool:
    return all(map(_is_blank, value.values())) if isinstance(value, dict) else is_empty(value)


def _chart_has(config: Config, path: Path) -> bool:
    switches = {
        "gpuCluster.deployCR": config["policyKind"] == "GPUCluster",
        f"{DEFAULT_DRIVER}.enabled": config["driver.useNvidiaDriverCRD"],
    }
    if path == ("operator", "use_ocp_driver_toolkit") and config[path] is False:
        return False
    return chart_reads(config.release, path) or bool(switches.get(chart.READ_WITH.get(dotted(path), "")))


def _changes_nothing(config: Config, path: Path, value: Any) -> bool:
    """Whether the cluster is the same without a setting that the chart lacks."""
    found = field_at(path)
    if path[-1] == "imagePullSecrets":
        # A driver manager shares its operand's pod.
        return set(value or ()) <= set(config[(path[0], "imagePullSecrets")] or ())
    if path[-1] == "use_ocp_driver_toolkit":
        return not config["operator.scc"] and config["platform"] != "openshift"
    if found and found.until and not config.release.until(found.until.release or "0"):
        return True
    return bool(_is_blank(value) or value == crd_defaults(path))


def _means_the_same(path: Path, default: Any) -> bool:
    """Whether leaving a field out has the same effect on the controller as the chart's default."""
    needed = re.fullmatch(chart.NEEDED, dotted(path)) or dotted(path) in chart.WHEN_EMPTY
    return bool(needed or _is_blank(default) or default is False or path[-1] == "imagePullPolicy")


def _refusals_of_policy(config: Config) -> Iterator[Finding]:
    if "okeAddons" in config.values:
        yield replace(
            _refusal(("okeAddons",), "OKE installs this, and not Helm."), fix="Leave it out, or use --to oke."
        )
    if config["policyKind"] != "ClusterPolicy" and not config.release.has(behaviours.GPU_CLUSTER):
        yield _refusal(("policyKind",), "Charts before v26.7 always create a ClusterPolicy.")
    if config["policyKind"] == "ClusterPolicy" and config["clusterPolicyName"] != "cluster-policy":
        yield _refusal(("clusterPolicyName",), "The chart always names it cluster-policy.")


def _write_switches(config: Config, wanted: Tree, values: Tree) -> None:
    if name := _name_override(config):
        values["nameOverride"] = name
    if config["policyKind"] != "ClusterPolicy":
        put(values, "clusterPolicy.deployCR", False)
    if config["policyKind"] == "GPUCluster":
        put(values, "gpuCluster.deployCR", True)
    for section in CREATES_CONFIG:
        data = config[(section, "config", "data")]
        if data and section == "dcgmExporter":
            data = data.get("dcgm-metrics.csv") if len(data) == 1 else None
        if data and chart.holds(config.release, chart.OWN_KEYS[f"{section}.config.data"]):
            values[section]["config"] |= {"create": True, "data": copied(data)}
    if get(values, to_helm(("nfd", "repository"))):
        put(values, to_helm(("nfd", "repository")), f"{wanted['nfd']['repository']}/{wanted['nfd']['image']}")
    if secrets := get(values, (chart.NFD, "imagePullSecrets")):
        values[chart.NFD]["imagePullSecrets"] = [{"name": name} for name in secrets]


def _add_default_driver(config: Config, values: Tree) -> Reading:
    """Lets the chart create the NVIDIADriver named default where it can, and returns the values read back."""
    if not config["driver.useNvidiaDriverCRD"]:
        return _read_back(config, values)
    switches = values["driver"]["nvidiaDriverCRD"]
    if ours := next((driver for driver in config["nvidiaDrivers"] if driver["name"] == "default"), None):
        own = {key: ours[key] for key in ("driverType", "nodeSelector") if ours.get(key) not in (None, {}, "gpu")}
        reading = _read_back(config, values | {"driver": {**values["driver"], "nvidiaDriverCRD": switches | own}})
        theirs = reading.resolve().values["nvidiaDrivers"]
        faulty = _faults(config, reading)
        if (
            theirs
            and _pod_of(theirs[0]) == _pod_of(ours)
            and (not faulty or config.release.has(behaviours.CHART_DRIVER_FAULTS_TOLERATED))
        ):
            switches.update(own)
            return reading
    switches["deployDefaultCR"] = False
    return _read_back(config, values)


def _faults(config: Config, reading: Reading) -> list[Finding]:
    """What the chart would get wrong. Where the input was Helm values already, a warning does not stop the export."""
    grave = ("error",) if config.origin == "helm" else ("error", "warning")
    return [finding for finding in reading.findings if finding.rule in _CHART_FAULT_RULES and finding.severity in grave]


def _pod_of(driver: ResolvedDriver) -> Tree:
    """An NVIDIADriver's settings in a form in which those that give the same pod are equal."""
    spec = {path: value for path, value in scalars_in(driver) if value not in ("", False) or path[-1] == "nlsEnabled"}
    spec = {path: value for path, value in spec.items() if "imagePullSecrets" not in path[1:]}
    return {dotted(path): value for path, value in spec.items() if path != MANAGER_LABEL[1:]}


def _read_back(config: Config, values: Tree) -> Reading:
    reading = Reading(config.release, "helm", pick(config.values, ("namespace", "releaseName")))
    read_helm(reading, [Source(copied(values))], objects=[])
    return reading


def _extra_objects(config: Config, reading: Reading) -> list[Tree]:
    """Our objects that the chart does not make from the values."""
    theirs = {_identity(item): item for item in render.objects(reading.resolve())}
    extras, refused = [], []
    for part in render.parts(config):
        if part.role == "namespace":
            continue
        for item in part.objects.values():
            kind, name = identity = _identity(item)
            if identity in theirs:
                overrides = pick(config.values.get("overrides", {}), (kind, f"{kind}/{name}"))
                if overrides and _differ(item, theirs[identity]):
                    refused.append(_refusal(("overrides",), f"The chart cannot patch {kind} {name}."))
            elif kind == "Node":
                refused.append(_refusal(("pools",), "The chart cannot label nodes."))
            elif chart.holds(config.release, chart.OWN_KEYS["extraObjects"]):
                extras.append(item)
            else:
                message = f"Chart {config.release.version} cannot create {kind} {name}."
                finding = _refusal(_origin_of(config, part, name), message)
                refused.append(
                    replace(finding, fix="Create it yourself and give only its name, or use v26.3 or later.")
                )
    if refused:
        raise refusal(*refused)
    return extras


def _identity(item: Tree) -> tuple[str, str]:
    return item.get("kind", ""), get(item, "metadata.name", "")


def _differ(ours: Tree, theirs: Tree) -> bool:
    """Leaves out the spec of a custom resource, which has been compared as settings."""
    apart = {"spec": None} if ours["kind"] in ("ClusterPolicy", "GPUCluster", "NVIDIADriver") else {}
    return merge(ours, apart) != merge(theirs, apart)


def _origin_of(config: Config, part: Part, name: str) -> Path:
    """The setting that gives rise to the object of that name."""
    if part.role == "driver":
        return "nvidiaDrivers", [driver["name"] for driver in config["nvidiaDrivers"]].index(part.name)
    if part.role == "operand":
        for content in SECTIONS[part.name].contents:
            if get(config.values[part.name], content.name) == name:
                return (part.name, *split_path(content.data))
    if part.name == "alerts":
        return ("alerts",)
    if name == config["mirror.login.secretName"]:
        return "mirror", "login"
    if part.role == "extra":
        return ("extraObjects",)
    return ("platform",) if name.endswith("quota") else ("pools",)


def _escape_templates(value: Any) -> Any:
    """The chart renders `extraObjects` as templates."""
    return value.replace("{{", ESCAPED_BRACES) if isinstance(value, str) else value


def _refusal(at: Path, message: str) -> Finding:
    return Finding("not-in-chart", "error", at, message, _DEFAULT_FIX)
