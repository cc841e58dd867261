"""Virtual machines, Kata and confidential computing."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, changed, rule
from pulumi_gpu_operator.fleet.gpus import find_gpu
from pulumi_gpu_operator.fleet.labels import WORKLOAD
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.predict.drivers import driver_objects

from .runtime import runtime
from .sources import docs, upstream
from .subjects import deployed, has_policy

_STATES = upstream("controllers/state_manager.go")
_KATA = docs("deploy-kata-containers")
_CONFIDENTIAL = "https://docs.nvidia.com/datacenter/cloud-native/confidential-containers/latest"
_MODE = "sandboxWorkloads.mode"


def _is_on(config: Config) -> bool:
    return has_policy(config) and bool(config["sandboxWorkloads.enabled"])


def _is_kata(config: Config) -> bool:
    return _is_on(config) and config[_MODE] == "kata"


def _workloads(config: Config) -> set[str]:
    """What the nodes are known to run."""
    labelled = {pool["labels"].get(WORKLOAD) for pool in config["pools"] or []}
    return {config["sandboxWorkloads.defaultWorkload"], *labelled} if _is_on(config) else set()


def _has_host_manager(config: Config) -> bool:
    return any(driver.hosts_vgpus for driver in driver_objects(config))


@rule(
    "warning", fix="Switch this operand on, unless something else does its work.", source=docs("gpu-operator-kubevirt")
)
def sandbox_operand_missing(config: Config) -> Problems:
    """Sandbox workloads have the operands that prepare and advertise their GPUs."""
    if not _is_on(config):
        return
    needed = {"kataSandboxDevicePlugin" if _is_kata(config) else "sandboxDevicePlugin": "advertises GPUs to sandboxes"}
    if "vm-passthrough" in _workloads(config):
        needed["vfioManager"] = "binds GPUs to vfio-pci"
    if "vm-vgpu" in _workloads(config):
        needed["vgpuDeviceManager"] = "creates vGPU devices"
        if not _has_host_manager(config):
            needed["vgpuManager"] = "installs the vGPU host driver"
    for key, job in needed.items():
        if not config[key, "enabled"]:
            yield Problem((key, "enabled"), f"With this off, nothing here {job}.")


@rule("error", fix="Add an NVIDIADriver whose `driverType` is vgpu-host-manager.", source=_STATES)
def vgpu_manager_skipped(config: Config) -> Problems:
    """With NVIDIADrivers, one of them is the vGPU manager."""
    is_skipped = _is_on(config) and config["vgpuManager.enabled"] and config["driver.useNvidiaDriverCRD"]
    if is_skipped and not _has_host_manager(config):
        yield Problem(
            "vgpuManager.enabled",
            "With NVIDIADrivers in use the operator ignores `vgpuManager`, and no NVIDIADriver here is a vGPU manager.",
            # With none here at all, they are applied elsewhere.
            severity=None if config["nvidiaDrivers"] else "warning",
        )


@rule("warning", fix="Use container, vm-passthrough or vm-vgpu.", source=_STATES)
def unknown_workload_label(config: Config) -> Problems:
    """A pool's label nvidia.com/gpu.workload.config names a workload."""
    for index, pool in enumerate(config["pools"] or []):
        if pool["labels"].get(WORKLOAD, "container") not in ("container", "vm-passthrough", "vm-vgpu"):
            yield Problem(("pools", index, "labels", WORKLOAD), "These nodes fall back to the default workload.")


@rule("error", fix="Add `kataManager.config`, or switch the manager off.", source=upstream(tag="v26.3.3"))
def kata_manager_panics(config: Config) -> Problems:
    """Up to v26.3 the Kata manager has a `config`."""
    is_on = has_policy(config) and config.release.has(behaviours.KATA_MANAGER) and config["kataManager.enabled"]
    if not is_on:
        return
    settings = config["kataManager.config"]
    # The chart leaves an empty one out.
    if settings is None or (settings == {} and config.origin == "helm"):
        message = "Without `config` the operator panics. It then stops updating operands, but still reports ready."
        yield Problem("kataManager.enabled", message)


@rule("error", fix="Pass whole GPUs through with vm-passthrough, or use the mode kubevirt.", source=_KATA)
def kata_has_no_vgpu(config: Config) -> Problems:
    """Kata is not combined with vGPU."""
    if _is_kata(config) and "vm-vgpu" in _workloads(config):
        yield Problem(_MODE, "Kata does not support the workload vm-vgpu.")


@rule("error", fix="Use containerd for the Kata nodes.", source=_KATA)
def kata_needs_containerd(config: Config) -> Problems:
    """Outside OpenShift, Kata runs on containerd."""
    if _is_kata(config) and config["platform"] != "openshift" and runtime(config)[0] != "containerd":
        yield Problem(_MODE, "NVIDIA supports Kata only with containerd.")


@rule("warning", fix="Switch on the kubelet's feature gate KubeletPodResourcesGet.", source=_KATA)
def kata_needs_pod_resources(config: Config) -> Problems:
    """Kata runs on Kubernetes 1.34 or later, where the kubelet tells it a pod's GPUs by default."""
    if _is_kata(config) and numbers(config.fact("cluster.kubernetesVersion")) < (1, 34):
        yield Problem(_MODE, "Before Kubernetes 1.34, Kata cannot find a pod's GPUs without a feature gate.")


@rule("error", fix="Remove the driver from the nodes that run Kata.", source=_KATA)
def kata_with_host_driver(config: Config) -> Problems:
    """Nodes that pass GPUs through to Kata have no NVIDIA driver of their own."""
    is_everywhere = _is_kata(config) and config["sandboxWorkloads.defaultWorkload"] == "vm-passthrough"
    if is_everywhere and config.fact("cluster.installed.driver"):
        yield Problem(_MODE, "The nodes' own driver holds the GPUs, so they cannot be bound to vfio-pci.")


@rule("warning", fix="Switch sandbox workloads on, in the mode kata from v26.3.", source=_STATES)
def cc_manager_not_deployed(config: Config) -> Problems:
    """A confidential computing mode is asked for only where its manager is deployed."""
    wanted = [path for path in ("ccManager.defaultMode", "ccManager.enabled") if changed(config, path)]
    is_on = wanted and config["ccManager.enabled"] and config["ccManager.defaultMode"] not in (None, "off")
    if is_on and has_policy(config) and not any(deployed(config, "ccManager")):
        yield Problem(wanted[0], "The manager is not deployed, so no GPU changes its mode.")


@rule("warning", fix='Set it to "off" for plain Kata, or to "on" to confirm it.', source=_KATA)
def cc_mode_on_by_default(config: Config) -> Problems:
    """Kata uses confidential computing only where you ask for it."""
    path = "ccManager.defaultMode"
    is_default = any(deployed(config, "ccManager")) and config[path] == "on" and not config.gave(path)
    if is_default and not any("workload" in known(pool) for pool in config["pools"] or []):
        yield Problem(path, "The chart's default puts capable GPUs in confidential mode, which plain Kata cannot use.")


@rule("warning", fix="Switch it on.", source=f"{_CONFIDENTIAL}/confidential-containers-deploy.html")
def cc_needs_node_feature_rules(config: Config) -> Problems:
    """Confidential computing comes with NVIDIA's NodeFeatureRule, which labels the nodes that are capable of it."""
    is_on = any(deployed(config, "ccManager")) and config["ccManager.defaultMode"] in ("on", "devtools")
    if is_on and config.origin != "manifest" and not config["nfd.nodeFeatureRules"]:
        yield Problem(
            "nfd.nodeFeatureRules", "Without these rules no node is labelled as capable of confidential computing."
        )


@rule("error", fix="Use an H100, H200, B200, B300 or RTX PRO 6000.", source=f"{_CONFIDENTIAL}/supported-platforms.html")
def cc_needs_capable_gpu(config: Config) -> Problems:
    """Where confidential computing is explicitly switched on, at least one declared GPU supports it."""
    path = "ccManager.defaultMode"
    if any(deployed(config, "ccManager")) and config.gave(path) and config[path] != "off":
        gpus = [find_gpu(known(pool["gpu"])) for _, pool in config.pools_with("gpu", "--gpu")]
        if all(gpu and not gpu.confidential for gpu in gpus):
            yield Problem(path, "None of the declared GPUs supports confidential computing.")
