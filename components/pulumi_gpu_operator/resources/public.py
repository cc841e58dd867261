"""The components that `pulumi_gpu_operator` exports. A cloud's SDK is imported only when its component is made."""

from .cloud.aks import AksGpuNodePool
from .cloud.efa import EfaNetwork
from .cloud.eks import EksGpuNodePool
from .cloud.gke import GkeGpuNodePool
from .cloud.oke import OkeGpuNodePool
from .cloud.stack import GpuStack, deploy
from .network_operator import NetworkOperator
from .oke_addons import OkeGpuAddons, OkeGpuOperatorAddon, OkeGpuPluginAddon, OkeNetworkOperatorAddon, OkeNfdAddon
from .operator import GpuOperator
from .stack_config import args_from_config
from .standalone import NodeFeatureDiscovery, NvidiaDriver
from .waves import FleetResult, StackResult, run_in_waves

__all__ = [
    "AksGpuNodePool",
    "EfaNetwork",
    "EksGpuNodePool",
    "FleetResult",
    "GkeGpuNodePool",
    "GpuOperator",
    "GpuStack",
    "NetworkOperator",
    "NodeFeatureDiscovery",
    "NvidiaDriver",
    "OkeGpuAddons",
    "OkeGpuNodePool",
    "OkeGpuOperatorAddon",
    "OkeGpuPluginAddon",
    "OkeNetworkOperatorAddon",
    "OkeNfdAddon",
    "StackResult",
    "args_from_config",
    "deploy",
    "run_in_waves",
]
