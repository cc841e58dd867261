"""The arguments of components that are used without a GpuOperator."""

from pulumi_gpu_operator.core.model.scalars import Name, Namespace, PlainText
from pulumi_gpu_operator.fleet.model.mirror import Mirror
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs
from pulumi_gpu_operator.nfd.model.args import NodeFeatureDiscoveryArgs

from .lifecycle import Guard, Manage


class StandaloneNfdArgs(NodeFeatureDiscoveryArgs):
    """Node Feature Discovery, and where to install it."""

    release: PlainText | None = None
    """The GPU Operator release whose NFD this is. The default is the newest that this library ships."""
    namespace: Namespace | None = None
    """Where it runs. The default is node-feature-discovery."""
    release_name: Name | None = None
    """What Helm would call the release, which is in names and selectors. The default is node-feature-discovery."""
    manage: Manage | None = None
    mirror: Mirror | None = None


class StandaloneDriverArgs(NvidiaDriverArgs):
    """An NVIDIADriver, and the operator that will run it."""

    release: PlainText | None = None
    """The operator's release. The default is the newest that this library ships."""
    namespace: Namespace | None = None
    """The operator's namespace, where the driver's ConfigMaps and Secrets go. The default is gpu-operator."""
    guard: Guard | None = None
