"""Values that the chart's templates render wrongly. They are reported and kept, as this library renders them right."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pulumi_gpu_operator.core.findings import Severity
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, dotted, get, merge, remove, split_path
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu import chart as chart
from pulumi_gpu_operator.nfd import behaviours as nfd_behaviours

from .blanks import report_null
from .spelling import chart_reads, to_helm
from .values import Values

_OWN_DRIVER = "Write the NVIDIADriver yourself."
_DRIVER_FILES = ("repoConfig", "certConfig", "licensingConfig", "virtualTopology", "kernelModuleConfig")
_NOT_PASSED_ON = {
    "driver.imagePullPolicy": "IfNotPresent",
    "daemonsets.priorityClassName": "system-node-critical",
    "daemonsets.podSecurityContext": None,
}
_DAEMONS = ("master", "worker", "gc", "topologyUpdater")
_DAEMON_PARTS = ("livenessProbe", "readinessProbe", "startupProbe", "podDisruptionBudget", "networkPolicy")


class _Fault(NamedTuple):
    path: str
    message: str
    fix: str
    severity: Severity = "error"
    rule: str = "chart-changes-value"


def report_faults(values: Values) -> None:
    reading = values.reading
    release, effective = reading.release, merge(reading.release.defaults, reading.tree)
    for path in reading.tree.get("unset", ()):
        remove(effective, path)
    faults = list(_policy_faults(release, effective))
    needed: list[str] = []
    if effective.get("policyKind") == "GPUCluster":
        needed += ("draDriver", "draDriver.gpus", "draDriver.computeDomains")
    if get(effective, "driver.useNvidiaDriverCRD") and effective.get("nvidiaDrivers") != []:
        faults += _driver_faults(release, effective)
        needed += ("gds", *(f"driver.{key}" for key in _DRIVER_FILES))
    if get(effective, "nfd.enabled"):
        faults += _digest_faults(effective, "nfd")
        if release.has(nfd_behaviours.GRPC):
            needed += ("nfd.tls", "nfd.featureGates")
        for key in _DAEMONS:
            if not get(effective, f"nfd.{key}.enable"):
                continue
            faults += _daemon_faults(release, key, effective["nfd"][key])
            if release.has(nfd_behaviours.CHART_NEEDS_DAEMON_PARTS):
                needed += (f"nfd.{key}.{part}" for part in _DAEMON_PARTS)
    for path, message, fix, severity, rule in faults:
        reading.report(rule, severity, path, message, fix, corrected=True)
    _restore_needed_maps(values, needed)


def _restore_needed_maps(values: Values, needed: list[str]) -> None:
    """The chart fails where one of these maps is null. That is reported, and the default is kept."""
    reading = values.reading
    for path in map(split_path, needed):
        source, series = values.at(to_helm(path)), chart.UNMODELLED.get(dotted(to_helm(path)))
        is_read = chart_reads(reading.release, path) or chart.holds(reading.release, series)
        if is_read and source.tree is None and not source.missing:
            report_null(reading, path, source)
    if unset := [path for path in reading.tree.pop("unset", ()) if path not in needed]:
        reading.tree["unset"] = unset


def _digest_faults(effective: Tree, section: str) -> Iterator[_Fault]:
    if get(effective, f"{section}.version", "").startswith("sha256:"):
        message = "The chart joins a digest to the image with a colon, which makes no valid reference."
        yield _Fault(
            f"{section}.version", message, "End the image's name with `@sha256`, and keep only the digits here."
        )


def _policy_faults(release: Release, effective: Tree) -> Iterator[_Fault]:
    yield from _digest_faults(effective, "operator")
    if release.has(behaviours.CHART_NULLS_EMPTY_MIG_DEFAULT) and get(effective, "migManager.config.default") == "":
        message = "This chart renders an empty name as null, so all-disabled applies and undoes the nodes' MIG layouts."
        yield _Fault("migManager.config.default", message, "Use v25.10 or later, or this library's objects.")
    for step in ("waitForCompletion", "drain"):
        path = f"driver.upgradePolicy.{step}.podSelector"
        if get(effective, path, "").startswith("!"):
            message = "The chart prints this without quotes, so YAML takes its first word as a tag and drops it."
            yield _Fault(path, message, "Start with another term, or use this library's objects.")


def _driver_faults(release: Release, effective: Tree) -> Iterator[_Fault]:
    if release.has(behaviours.CHART_UNQUOTES_DRIVER_VERSION) and re.fullmatch(
        r"\d+(\.\d+)?", str(get(effective, "driver.version"))
    ):
        message = "This chart writes it into the NVIDIADriver as a number, even from quotes, and that is refused."
        yield _Fault("driver.version", message, "Use v26.7 or later, or write the NVIDIADriver yourself.")
    licence = get(effective, "driver.licensingConfig", {})
    if licence.get("nlsEnabled") is False and (licence.get("secretName") or licence.get("configMapName")):
        message = "The chart turns this into true in the NVIDIADriver."
        yield _Fault("driver.licensingConfig.nlsEnabled", message, _OWN_DRIVER, "warning")
    for path, usual in _NOT_PASSED_ON.items():
        if get(effective, path, usual) != usual:
            message = "The chart does not pass this on to the NVIDIADriver, as this library does."
            yield _Fault(path, message, _OWN_DRIVER, "warning")


def _daemon_faults(release: Release, key: str, daemon: Tree) -> Iterator[_Fault]:
    at = f"nfd.{key}"
    if (
        release.has(nfd_behaviours.CHART_HAS_SCHEMA)
        and key in ("master", "worker")
        and isinstance(daemon.get("config"), str)
    ):
        message, fix = "This chart's schema wants a map here, so Helm stops.", "Delete the `|` after the colon."
        yield _Fault(f"{at}.config", message, fix, rule="chart-refuses-values")
    budget = daemon.get("podDisruptionBudget", {})
    if budget.get("enable") and budget.keys() >= {"minAvailable", "maxUnavailable"}:
        message = "The chart keeps `minAvailable` beside this, and Kubernetes refuses a budget with both."
        yield _Fault(f"{at}.podDisruptionBudget.maxUnavailable", message, "Set `minAvailable: null`.")
    if key == "master" and daemon.get("extraEnvs") and release.has(nfd_behaviours.CHART_BREAKS_MASTER_VARIABLES):
        message = "This chart renders each variable as a container, which is refused."
        yield _Fault(f"{at}.extraEnvs", message, "Use v25.10 or later, or this library's objects.")
    for port, usual in (("port", 8080), ("metricsPort", 8081)):
        if key == "gc" and daemon.get(port, usual) != usual:
            message = f"The chart declares this port, and leaves gc listening on {usual}."
            yield _Fault(f"{at}.{port}", message, "Delete it.", "warning")
    if release.has(nfd_behaviours.CHART_FIXES_PROBE_PORT) and daemon.get("healthPort", 8082) != 8082:
        message = "This chart does not move the probes with the port, as this library does."
        yield _Fault(f"{at}.healthPort", message, "Set `grpc.port` in each probe too.", "warning")
