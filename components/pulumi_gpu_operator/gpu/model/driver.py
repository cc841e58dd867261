"""The driver that a ClusterPolicy installs, and the settings that it shares with NVIDIADriver."""

from functools import partial
from typing import Annotated, Any, ClassVar, Literal

from pulumi_gpu_operator.core.comparison import value_at
from pulumi_gpu_operator.core.kubernetes.image import Image
from pulumi_gpu_operator.core.kubernetes.pods import EnvVar, Probe
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import LOCAL, SENSITIVE, Crd, Since, Until
from pulumi_gpu_operator.core.model.scalars import FileName, Reference, Text

from .driver_pod import STARTUP_PROBE, installs_driver
from .operand import ConfigFiles, Content, NodeOperand, Workload
from .template import Site, Template, daemon_set, leftover_secrets
from .upgrades import UpgradePolicy

_CONFIG_MAPS = ("repoConfig.configMapName", "virtualTopology.config", "licensingConfig.configMapName")


class DriverManager(Image):
    """The init container that clears a node of GPU users before a kernel module is loaded."""

    env: list[EnvVar] | None = None
    """Its environment variables. With automatic upgrades on, the upgrade policy decides eviction and draining."""


class Rdma(Model):
    """GPUDirect RDMA through the nvidia-peermem module. The DMA-BUF route needs neither setting."""

    enabled: bool | None = None
    """Build and load nvidia-peermem, which needs MOFED or DOCA-OFED."""
    use_host_mofed: bool | None = None
    """MOFED is installed on the host, and not by the Network Operator."""


class RepoConfig(Model):
    """Package repositories from which the driver container fetches kernel headers."""

    config_map_name: Reference | None = None
    """A ConfigMap of repository files. With `data` and no name, one is chosen."""
    data: Annotated[dict[FileName, Text] | None, LOCAL] = None
    """The text of each file. One with the name of a stock file replaces it."""


class VirtualTopology(Model):
    """Configuration for the vGPU topology daemon."""

    config: Reference | None = None
    """A ConfigMap with `nvidia-topologyd.conf`. With `data` and no name, one is chosen."""
    data: Annotated[dict[FileName, Text] | None, LOCAL] = None
    """The text of each file, by file name."""


class Licence(Model):
    """The vGPU licence of a guest driver."""

    secret_name: Annotated[Reference | None, Since("v25.10.0")] = None
    """A Secret with `gridd.conf` and `client_configuration_token.tok`."""
    nls_enabled: bool | None = None
    """Use the NVIDIA License System, the only kind still supported."""
    data: Annotated[dict[FileName, Text] | None, LOCAL, SENSITIVE] = None
    """The text of those two files. They go in a Secret, or a ConfigMap in releases that read only that."""


class LicensingConfig(Licence):
    """The vGPU licence of a guest driver."""

    config_map_name: Reference | None = None
    """A ConfigMap with the licence files. Deprecated since v25.10, as it keeps the token outside a Secret."""


class DriverSettings(Workload):
    """What the ClusterPolicy's driver and an NVIDIADriver have in common."""

    version: Text | None = None
    """The driver version, or only its branch when precompiled. The operator appends the node's OS."""
    use_precompiled: bool | None = None
    """Use an image built for the node's kernel, so that nothing is compiled or downloaded there."""
    kernel_module_type: Annotated[
        Literal["auto", "open", "proprietary"] | None, Since("v25.3.0"), Crd(default="auto")
    ] = None
    """Which kernel modules to load. `auto` chooses by GPU and needs driver 570.86.15 or later."""
    use_open_kernel_modules: Annotated[bool | None, Until("v24.9", "kernelModuleType")] = None
    """Load the open kernel modules."""
    manager: DriverManager | None = None
    rdma: Rdma | None = None
    startup_probe: Probe | None = None
    """How long the driver may take to build and load."""
    liveness_probe: Probe | None = None
    """The CRD accepts it, but the driver container has no such probe."""
    readiness_probe: Probe | None = None
    """The CRD accepts it, but the driver container has no such probe."""
    cert_config: ConfigFiles | None = None
    """CA certificates for the package repositories."""
    kernel_module_config: ConfigFiles | None = None
    """Kernel module parameters, in files named `<module>.conf`."""
    secret_env: Annotated[Reference | None, Since("v25.10.0")] = None
    """A Secret whose keys become environment variables of the driver container."""
    secret_env_data: Annotated[dict[FileName, Text] | None, LOCAL, SENSITIVE, Since("v25.10.0")] = None
    """Those variables, to have the Secret created."""


def driver_contents(repositories: str, topology: str, licence: str) -> tuple[Content, ...]:
    """The objects that a driver refers to, given the three paths that its two kinds spell differently."""
    return (
        Content("driver-repositories", repositories, "repoConfig.data"),
        Content("driver-certificates", "certConfig.name", "certConfig.data"),
        Content("driver-modules", "kernelModuleConfig.name", "kernelModuleConfig.data"),
        Content("driver-topology", topology, f"{topology.partition('.')[0]}.data"),
        Content("driver-licence", "licensingConfig.secretName", "licensingConfig.data", "Secret", since="25.10"),
        Content("driver-licence", licence, "licensingConfig.data"),
        Content("driver-env", "secretEnv", "secretEnvData", "Secret"),
    )


class Driver(DriverSettings, NodeOperand):
    """The NVIDIA kernel driver, installed from a container. Switch it off where the node image has one."""

    key: ClassVar[str] = "driver"
    contents: ClassVar[tuple[Content, ...]] = driver_contents(*_CONFIG_MAPS)

    use_nvidia_driver_crd: bool | None = None
    """Install it through NVIDIADriver objects, which take these settings. `nvidiaDrivers` implies this."""
    upgrade_policy: UpgradePolicy | None = None
    repo_config: RepoConfig | None = None
    licensing_config: LicensingConfig | None = None
    virtual_topology: VirtualTopology | None = None

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        if value_at(site.values, "driver.useNvidiaDriverCRD"):
            return []
        pod = daemon_set(site, "nvidia-driver-daemonset", "driver", is_driver=True)
        sidecars = installs_driver(pod, *_CONFIG_MAPS)
        pod.pulls_with(*leftover_secrets(site), "driver.manager", "driver", *sidecars)
        for key, fallback in STARTUP_PROBE.items():
            pod.reads(f"driver.startupProbe.{key}", compared_as=partial(_unless_zero, fallback))
        return [pod]


def _unless_zero(fallback: int, number: Any) -> Any:
    return fallback if number is None or (isinstance(number, int) and not number) else number
