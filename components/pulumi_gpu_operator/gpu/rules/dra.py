"""A GPUCluster, and its driver for Dynamic Resource Allocation."""

import re

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.model.fields import fields, fields_set_in
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, changed, rule
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.facts.drivers import older
from pulumi_gpu_operator.gpu.model.policy import ClusterPolicySpec, GpuClusterSpec
from pulumi_gpu_operator.gpu.predict.drivers import drivers

from .sources import docs, upstream
from .subjects import has_policy

_GUIDE = docs("dra-intro-install")
_TYPES = upstream("api/nvidia/v1alpha1/gpucluster_types.go")
_CONFLICTS = {
    "DynamicMIG": ("PassthroughSupport", "NVMLDeviceHealthCheck", "MPSSupport"),
    "PassthroughSupport": ("NVMLDeviceHealthCheck",),
    "ConsumableShares": ("MPSSupport",),
}
_ALPHA = {*_CONFLICTS, *_CONFLICTS["DynamicMIG"], "DeviceMetadata", "TimeSlicingSettings"}
_PORTS = {"draDriver.gpus.kubeletPlugin": 51516, "draDriver.computeDomains.kubeletPlugin": 51515}
# NVIDIADrivers inherit from these, and the operator itself is configured in the last.
_ALSO_READ = ("driver", "gds", "gdrcopy", "operator")


def _is_dra(config: Config) -> bool:
    return config["policyKind"] == "GPUCluster" and config.release.has(behaviours.GPU_CLUSTER)


def _gates(config: Config) -> list[str]:
    gates = config["draDriver.featureGates"] if _is_dra(config) else None
    return [name for name, is_on in (gates or {}).items() if is_on]


def _gate(name: str) -> tuple[str, ...]:
    return ("draDriver", "featureGates", name)


@rule("error", fix="Use NVIDIADrivers, or set `driver.enabled` to false for the nodes' own driver.", source=_GUIDE)
def gpu_cluster_has_no_driver(config: Config) -> Problems:
    """Under a GPUCluster, a driver that the operator installs is an NVIDIADriver."""
    is_wanted = _is_dra(config) and config.origin != "manifest" and config["driver.enabled"]
    if is_wanted and not config["driver.useNvidiaDriverCRD"]:
        yield Problem("driver.useNvidiaDriverCRD", "A GPUCluster has no driver of its own, so none is installed.")


@rule("error", fix="Use Kubernetes 1.34.2 or later, or a ClusterPolicy.", source=_GUIDE)
def dra_needs_newer_kubernetes(config: Config) -> Problems:
    """A GPUCluster runs on Kubernetes 1.34.2 or later."""
    if _is_dra(config) and older(numbers(config.fact("cluster.kubernetesVersion")), (1, 34, 2)):
        yield Problem("policyKind", "This Kubernetes is too old for NVIDIA's DRA driver.")


@rule("error", fix="Use driver 580 or later.", source=_GUIDE)
def dra_needs_newer_driver(config: Config) -> Problems:
    """A GPUCluster has driver 580 or later."""
    if not _is_dra(config):
        return
    for driver in drivers(config):
        if older(driver.version, (580,)):
            yield Problem(driver.at("version"), "This GPU driver is too old for NVIDIA's DRA driver.")


@rule("error", fix="Give each plugin its own port.", source=_TYPES)
def dra_port_clash(config: Config) -> Problems:
    """The two kubelet plugins, which share a pod, serve their health on different ports."""
    if _is_dra(config) and config["draDriver.computeDomains.enabled"] is not False:
        served = [f"{plugin}.healthcheck" for plugin in _PORTS if config[f"{plugin}.healthcheck.enabled"] is not False]
        ports = [config[f"{path}.port"] or _PORTS[path.removesuffix(".healthcheck")] for path in served]
        if len(set(ports)) < len(ports):
            at = next(f"{path}.port" for path in served if config[f"{path}.port"])
            yield Problem(at, "Both plugins listen on this port in one pod, so the second cannot start.")


@rule("error", fix="Switch one of them off.", source=_GUIDE)
def dra_gate_conflict(config: Config) -> Problems:
    """The DRA driver's feature gates can be on together, and have what they need."""
    gates = _gates(config)
    for gate in gates:
        for other in _CONFLICTS.get(gate, ()):
            if other in gates:
                yield Problem(_gate(gate), f"{gate} cannot be used together with {other}.")
    if "DeviceMetadata" in gates and "PassthroughSupport" not in gates:
        yield Problem(_gate("DeviceMetadata"), "This gate needs PassthroughSupport.", "Switch that gate on too.")
    if "ConsumableShares" in gates:
        shares = known(config.env("draDriver.gpus.kubeletPlugin").get("CONSUMABLE_SHARES", ""))
        if not re.fullmatch(r"memory|unlimited|0*[1-9]\d*", shares):
            fix = "Set it in `draDriver.gpus.kubeletPlugin.env` to memory, unlimited or a number from 1."
            yield Problem(_gate("ConsumableShares"), "Without a valid CONSUMABLE_SHARES nothing is shared.", fix)


@rule("warning", fix="Switch it off, or accept that it may change.", source=_GUIDE, pack="production")
def dra_alpha_gate(config: Config) -> Problems:
    """No alpha feature of the DRA driver is on."""
    yield from (Problem(_gate(gate), f"{gate} is an alpha feature.") for gate in _gates(config) if gate in _ALPHA)


@rule("warning", fix="Remove it, or change the kind of policy.", source=_GUIDE)
def setting_of_other_policy(config: Config) -> Problems:
    """Every setting belongs to the kind of policy in use. A GPUCluster has no toolkit, device plugin or MIG manager."""
    if has_policy(config) and config.release.has(behaviours.GPU_CLUSTER):
        for path in ("draDriver.featureGates", "draDriver.gpus"):
            if changed(config, path):
                yield Problem(path, "Only a GPUCluster reads this.")
    if not _is_dra(config):
        return
    for key in fields(ClusterPolicySpec):
        if key in fields(GpuClusterSpec) or key in _ALSO_READ:
            continue
        given = fields_set_in(ClusterPolicySpec, {key: config.given.get(key)})
        paths = [at for at, field, _ in given if not field.shape.model and changed(config, at)]
        if paths:
            yield Problem(paths[0], f"A GPUCluster has no `{key}`, so this has no effect.")
