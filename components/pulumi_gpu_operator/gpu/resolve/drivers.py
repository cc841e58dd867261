"""NVIDIADrivers, each with the settings that it takes from the ClusterPolicy's sections."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.model.fields import fields
from pulumi_gpu_operator.core.tree import Tree, get, is_empty, merge, pick, put, without_empty
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs

# The ClusterPolicy's spelling, and the NVIDIADriver's.
DRIVER_SPELLINGS = {
    "repoConfig.configMapName": "repoConfig.name",
    "virtualTopology.config": "virtualTopologyConfig.name",
    "licensingConfig.configMapName": "licensingConfig.name",
    "licensingConfig.secretName": "licensingConfig.secretName",
    "certConfig.name": "certConfig.name",
    "kernelModuleConfig.name": "kernelModuleConfig.name",
}
_FROM_DAEMONSETS = ("labels", "annotations", "tolerations", "priorityClassName", "podSecurityContext")
# An NVIDIADriver has these without being told, and writing them would restart the driver of a release taken over.
_IMPLIED = {"imagePullPolicy": "IfNotPresent", "priorityClassName": "system-node-critical"}


def apply_drivers(config: Config) -> None:
    values = config.values
    wanted = values.get("nvidiaDrivers") or values["policyKind"] == "GPUCluster"
    if wanted and values["driver"].get("enabled") and not config.gave("driver.useNvidiaDriverCRD"):
        # A manifest means what it says: there, NVIDIADrivers without the flag are a mistake to report.
        values["driver"]["useNvidiaDriverCRD"] = (
            values["defaults"] == "chart" or values["policyKind"] != "ClusterPolicy"
        )
    if "nvidiaDrivers" not in values and values["defaults"] == "chart":
        in_use = values["driver"].get("useNvidiaDriverCRD") and values["driver"].get("enabled")
        values["nvidiaDrivers"] = [{"name": "default"}] if in_use else []
    values["nvidiaDrivers"] = [_complete(config, driver) for driver in values.get("nvidiaDrivers", [])]


def _complete(config: Config, own: Tree) -> Tree:
    NvidiaDriverArgs.name_contents(own, config.release)
    if own.get("inherit") is False:
        return merge({"driverType": "gpu", "image": "nvcr.io/nvidia/driver"}, own)
    inherited = _inherited(config, own)
    if config.release.has(behaviours.FALLBACK_DRIVER) and own["name"] == "default" and not own.get("nodeSelector"):
        inherited["default"] = True
    for sidecar in ("gds", "gdrcopy"):
        # As in the chart, which leaves GDS out until it is on.
        if sidecar == "gdrcopy" or get(own, "gds.enabled", config.values["gds"].get("enabled")):
            inherited[sidecar] = config.values[sidecar]
    return merge({"driverType": "gpu"}, inherited, own)


def _inherited(config: Config, own: Tree) -> Tree:
    """The ClusterPolicy's settings that an NVIDIADriver starts from, in the NVIDIADriver's spelling."""
    values, source = config.values, config.values["driver"]
    if own.get("driverType") == "vgpu-host-manager" and values["vgpuManager"].get("enabled"):
        manager = values["vgpuManager"]
        source = {**pick(source, ["upgradePolicy"]), **manager, "manager": manager.get("driverManager")}
    candidates = {**source, **pick(values["daemonsets"], _FROM_DAEMONSETS)}
    spec = without_empty({key: value for key, value in candidates.items() if _is_copied(config, key, value)})
    for in_policy, in_driver in DRIVER_SPELLINGS.items():
        name = get(source, in_policy)
        if not is_empty(name):
            put(spec, in_driver, name)
    if "secretName" in spec.get("licensingConfig", {}):
        # The operator prefers the Secret, and the chart then leaves the ConfigMap out.
        spec["licensingConfig"].pop("name", None)
    if "licensingConfig" in spec or "licensingConfig" in own:
        put(spec, "licensingConfig.nlsEnabled", get(source, "licensingConfig.nlsEnabled"))
    return spec


def _is_copied(config: Config, key: str, value: object) -> bool:
    """Whether an NVIDIADriver takes a setting as it stands."""
    field = fields(NvidiaDriverArgs).get(key)
    if field is None or field.local or not config.release.since(field.since):
        return False
    is_respelt = any(path.startswith(f"{key}.") for path in DRIVER_SPELLINGS)
    return not is_respelt and value != _IMPLIED.get(key)
