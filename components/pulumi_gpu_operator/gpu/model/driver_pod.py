"""The driver's pod, as far as a ClusterPolicy and an NVIDIADriver make it alike."""

from pulumi_gpu_operator.gpu import behaviours

from .template import Template

STARTUP_PROBE = {
    "initialDelaySeconds": 60,
    "timeoutSeconds": 60,
    "periodSeconds": 10,
    "successThreshold": 1,
    "failureThreshold": 120,
}
_SIDECARS = {"gds": "nvidia-fs-ctr", "gdrcopy": "nvidia-gdrcopy-ctr"}


def clears_node(pod: Template, manager: str) -> None:
    """The init container that stops what uses the GPUs."""
    pod.runs("k8s-driver-manager", manager)
    pod.env(manager)


def installs_driver(pod: Template, repositories: str, topology: str, licence: str) -> list[str]:
    """Adds the driver's containers to the template, and returns the sections of the sidecars that are on.

    The other arguments are the three paths that a ClusterPolicy and an NVIDIADriver spell differently.
    """
    precompiled = pod.has("driver.usePrecompiled", installs=True)
    clears_node(pod, "driver.manager")
    pod.runs("nvidia-driver-ctr", "driver", "kernel" if precompiled else "os")
    pod.env("driver")
    pod.resources("driver")
    pod.reads("driver.hostNetwork")
    modules = "kernelModuleType" if pod.site.release.has(behaviours.KERNEL_MODULE_TYPE) else "useOpenKernelModules"
    pod.reads(f"driver.{modules}", f"driver.{topology}", "hostPaths.rootFS", installs=True)
    if not pod.site.driver_toolkit:
        pod.reads("driver.args", installs=True)
    pod.files("driver.kernelModuleConfig.name", "driver.kernelModuleConfig.data")
    if pod.has("driver.licensingConfig.secretName", installs=True) or pod.has(f"driver.{licence}", installs=True):
        pod.reads("driver.licensingConfig.nlsEnabled", installs=True)
    if not precompiled:
        pod.files(f"driver.{repositories}", "driver.repoConfig.data")
        pod.files("driver.certConfig.name", "driver.certConfig.data")
        pod.reads("driver.secretEnv", installs=True)
    if pod.has("driver.rdma.enabled", installs=True):
        pod.images["nvidia-peermem-ctr"] = pod.images["nvidia-driver-ctr"]
        pod.reads("driver.rdma.useHostMofed", installs=True)
    sidecars = [section for section in _SIDECARS if pod.has(f"{section}.enabled", installs=True)]
    for section in sidecars:
        pod.runs(_SIDECARS[section], section, "os")
        pod.env(section)
    if precompiled and sidecars:
        pod.refusal = "a precompiled driver cannot have GDS or GDRCopy"
    return sidecars
