"""The names of the ConfigMaps that operands refer to, and the files that must be in them."""

from collections.abc import Iterator

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.findings import Severity
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path
from pulumi_gpu_operator.gpu.facts.drivers import MODULE_FILES
from pulumi_gpu_operator.gpu.predict.drivers import DriverInEffect, drivers

from .driver import is_licensed
from .sources import docs, upstream
from .subjects import deployed

_MOUNTED = ("repoConfig.configMapName", "certConfig.name", "kernelModuleConfig.name")
BUILT_IN = {
    "migManager.config": "default-mig-parted-config",
    "migManager.gpuClientsConfig": "default-gpu-clients",
    "vgpuDeviceManager.config": "default-vgpu-devices-config",
}
_VGPU = docs("install-gpu-operator-vgpu")


@rule("error", fix="Use a unique name of at most 63 characters and with no dot.", source=upstream())
def config_map_name_as_volume(config: Config) -> Problems:
    """A ConfigMap's name is also valid as a volume's name, since the operator names a volume after it."""
    pods: list[tuple[set[str], list[tuple[Path, str]]]] = [
        (set(), [(driver.at(path), driver[path]) for path in _MOUNTED if _mounts(driver, path)])
        for driver in drivers(config)
    ]
    if (name := config["devicePlugin.config.name"]) and any(deployed(config, "devicePlugin", "gfd")):
        pods.append(({"config", "device-plugin"}, [(("devicePlugin", "config", "name"), name)]))
    if (name := config["vgpuManager.kernelModuleConfig.name"]) and any(deployed(config, "vgpuManager")):
        pods.append((set(), [(("vgpuManager", "kernelModuleConfig", "name"), name)]))
    for taken, volumes in pods:
        for at, name in volumes:
            if "." in name or len(name) > 63:
                yield Problem(
                    at, "The operator names a volume after this ConfigMap, and Kubernetes refuses such a volume name."
                )
            elif name in taken:
                yield Problem(
                    at, "The operator names a volume after this ConfigMap, and the pod already has one of that name."
                )
            taken.add(name)


def _mounts(driver: DriverInEffect, path: str) -> bool:
    return bool(driver[path]) and (path == "kernelModuleConfig.name" or not driver["usePrecompiled"])


@rule("error", fix="Choose another name.", source=upstream())
def config_map_overwritten(config: Config) -> Problems:
    """A ConfigMap of your own does not take the name of one that the operator writes."""
    for path, name in BUILT_IN.items():
        if config[f"{path}.name"] == name and config[f"{path}.data"]:
            yield Problem(f"{path}.name", "The operator writes a ConfigMap of this name over yours.")


def _files(driver: DriverInEffect, *sections: str) -> Iterator[tuple[Path, list[str]]]:
    """The names of the files, where the driver or the ClusterPolicy that it inherits from gives them."""
    sources = [driver] if driver["inherit"] is False else [driver, DriverInEffect(driver.config)]
    for section in sections:
        for source in sources:
            if files := source[f"{section}.data"]:
                yield source.at(f"{section}.data"), list(known(files))
                return


@rule("error", fix="Add the file under that name.", source=_VGPU)
def vgpu_file_missing(config: Config) -> Problems:
    """The vGPU licence and topology hold the files that the driver pod mounts."""
    for driver in drivers(config):
        licence = ["gridd.conf"]
        if _uses_nls(driver):
            licence.append("client_configuration_token.tok")
        wanted = {
            ("licensingConfig",): licence,
            ("virtualTopologyConfig", "virtualTopology"): ["nvidia-topologyd.conf"],
        }
        for sections, names in wanted.items():
            for at, files in _files(driver, *sections):
                for name in names:
                    if name not in files:
                        yield Problem(at, f"The driver pod mounts {name} from here, and cannot start without it.")


def _uses_nls(driver: DriverInEffect) -> bool:
    enabled = driver["licensingConfig.nlsEnabled"]
    return driver.is_object if enabled is None else bool(enabled)


@rule("warning", fix="Name the file after its module, such as nvidia.conf.", source=docs("custom-driver-params"))
def module_file_misnamed(config: Config) -> Problems:
    """Each file of kernel module parameters is named `<module>.conf`."""
    for driver in drivers(config):
        for at, files in _files(driver, "kernelModuleConfig"):
            for name in files:
                if name not in MODULE_FILES:
                    yield Problem((*at, name), f"The driver reads only {', '.join(MODULE_FILES)}.")


@rule("error", fix="Name the licence's Secret in `licensingConfig`, with `nlsEnabled` on.", source=_VGPU)
def vgpu_needs_licence(config: Config) -> Problems:
    """A vGPU guest driver has a licence, from the NVIDIA License System."""
    for driver in drivers(config):
        if is_licensed(driver):
            if not _uses_nls(driver):
                message = "With `nlsEnabled` off the licence token is not mounted, and only NLS is still supported."
                yield Problem(driver.at("licensingConfig.nlsEnabled"), message, "Set it to true.")
        elif driver["driverType"] == "vgpu" or (driver["version"] or "").endswith("-grid"):
            # The GRID drivers that Azure hands out come licensed.
            severity: Severity = "warning" if config["platform"] == "aks" else "error"
            message = "A vGPU guest driver without a licence throttles the GPU."
            yield Problem(driver.at("licensingConfig"), message, severity=severity)


@rule("warning", fix="Build the guest driver from NVIDIA's vGPU software, and name that image.", source=_VGPU)
def vgpu_needs_guest_driver(config: Config) -> Problems:
    """A licence comes with a vGPU guest driver, not the public data-centre driver."""
    for driver in drivers(config):
        is_guest = (is_licensed(driver) or driver["driverType"] == "vgpu") and not driver.hosts_vgpus
        if is_guest and (driver["repository"], driver["image"]) == ("nvcr.io/nvidia", "driver"):
            yield Problem(driver.at("repository"), "This is the data-centre driver, which cannot drive a vGPU.")
