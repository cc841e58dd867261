"""The two root resources: ClusterPolicy, and GPUCluster for Dynamic Resource Allocation."""

from typing import Annotated

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import Crd, Since, Until

from .cc_manager import CcManager
from .dcgm import Dcgm
from .dcgm_exporter import DcgmExporter
from .device_plugin import DevicePlugin
from .dra_driver import DraDriver
from .driver import Driver
from .gds import Gdrcopy, Gds
from .gfd import Gfd
from .kata_manager import KataManager
from .mig_manager import MigManager
from .node_status_exporter import NodeStatusExporter
from .operator import OperatorPolicy
from .sandbox_device_plugin import KataSandboxDevicePlugin, SandboxDevicePlugin
from .shared import Cdi, Daemonsets, DraHostPaths, HostPaths, MigSettings, Psa, Psp, SandboxWorkloads
from .toolkit import Toolkit
from .validator import Validator
from .vfio_manager import VfioManager
from .vgpu_device_manager import VgpuDeviceManager
from .vgpu_manager import VgpuManager

_REQUIRED = Crd(required=True)


class ClusterPolicySpec(Model):
    """The GPU software that the operator runs on the cluster's nodes."""

    operator: Annotated[OperatorPolicy | None, _REQUIRED] = None
    daemonsets: Annotated[Daemonsets | None, _REQUIRED] = None
    host_paths: HostPaths | None = None
    cdi: Cdi | None = None
    mig: MigSettings | None = None
    psa: Psa | None = None
    psp: Psp | None = None
    sandbox_workloads: SandboxWorkloads | None = None
    validator: Validator | None = None
    driver: Annotated[Driver | None, _REQUIRED] = None
    gds: Gds | None = None
    gdrcopy: Gdrcopy | None = None
    toolkit: Annotated[Toolkit | None, _REQUIRED] = None
    device_plugin: Annotated[DevicePlugin | None, _REQUIRED] = None
    gfd: Annotated[Gfd | None, _REQUIRED] = None
    dcgm: Annotated[Dcgm | None, _REQUIRED] = None
    dcgm_exporter: Annotated[DcgmExporter | None, _REQUIRED] = None
    mig_manager: MigManager | None = None
    node_status_exporter: Annotated[NodeStatusExporter | None, _REQUIRED] = None
    vgpu_manager: VgpuManager | None = None
    vgpu_device_manager: VgpuDeviceManager | None = None
    vfio_manager: VfioManager | None = None
    sandbox_device_plugin: SandboxDevicePlugin | None = None
    kata_sandbox_device_plugin: Annotated[KataSandboxDevicePlugin | None, Since("v26.3.0")] = None
    kata_manager: Annotated[KataManager | None, Until("v26.3")] = None
    cc_manager: CcManager | None = None


class GpuClusterSpec(Model):
    """The software for Dynamic Resource Allocation. The driver comes from NVIDIADrivers or the host."""

    dra_driver: Annotated[DraDriver | None, _REQUIRED] = None
    dcgm: Dcgm | None = None
    dcgm_exporter: DcgmExporter | None = None
    host_paths: DraHostPaths | None = None
    daemonsets: Daemonsets | None = None
