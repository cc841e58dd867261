"""The whole description of a cluster's GPU stack."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator

from pulumi_gpu_operator.core.model.field_metadata import Lazy, Since
from pulumi_gpu_operator.core.model.scalars import Name, Namespace, PlainText, Syntax
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.fleet.model.cluster_facts import ClusterFacts
from pulumi_gpu_operator.fleet.model.pools import Infrastructure
from pulumi_gpu_operator.gpu.model.dra_driver import DraDriver
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs
from pulumi_gpu_operator.gpu.model.operator import Operator
from pulumi_gpu_operator.gpu.model.policy import ClusterPolicySpec
from pulumi_gpu_operator.nfd.model.args import NodeFeatureDiscoveryArgs

from .checks import Checks
from .lifecycle import Guard, Manage, OnDestroy, Wait
from .pool import Pool

# Defining a class costs every command time, so the sections that few descriptions have are imported on demand.
if TYPE_CHECKING:
    from pulumi_gpu_operator.clouds.eks.model import EfaDevicePlugin
    from pulumi_gpu_operator.clouds.oke.addon_model import OkeAddons
    from pulumi_gpu_operator.fleet.model.mirror import Mirror, Proxy
    from pulumi_gpu_operator.gpu.model.alerts import Alerts
    from pulumi_gpu_operator.gpu.model.rollout import Rollout
    from pulumi_gpu_operator.network.model.args import NetworkOperatorArgs

    from .verify import Verify
else:
    EfaDevicePlugin = Annotated[Any, Lazy("pulumi_gpu_operator.clouds.eks.model", "EfaDevicePlugin")]
    OkeAddons = Annotated[Any, Lazy("pulumi_gpu_operator.clouds.oke.addon_model", "OkeAddons")]
    Mirror = Annotated[Any, Lazy("pulumi_gpu_operator.fleet.model.mirror", "Mirror")]
    Proxy = Annotated[Any, Lazy("pulumi_gpu_operator.fleet.model.mirror", "Proxy")]
    Alerts = Annotated[Any, Lazy("pulumi_gpu_operator.gpu.model.alerts", "Alerts")]
    Rollout = Annotated[Any, Lazy("pulumi_gpu_operator.gpu.model.rollout", "Rollout")]
    Verify = Annotated[Any, Lazy("pulumi_gpu_operator.stack.model.verify", "Verify")]
    NetworkOperatorArgs = Annotated[Any, Lazy("pulumi_gpu_operator.network.model.args", "NetworkOperatorArgs")]

# fmt: off
Platform = Literal[
    "k3s", "rke2", "k0s", "microk8s", "talos", "openshift", "oke",
    "eks", "eks-al2023", "eks-bottlerocket", "eks-ubuntu", "gke", "gke-cos", "gke-ubuntu", "aks",
]
# fmt: on


def _identified(item: dict[str, Any]) -> dict[str, Any]:
    if lacking := [path for path in ("apiVersion", "kind", "metadata.name") if not isinstance(get(item, path), str)]:
        raise ValueError(f"Needs {' and '.join(f'`{path}`' for path in lacking)}, as plain text")
    return item


ExtraObject: TypeAlias = Annotated[dict[str, Any], AfterValidator(_identified)]


class GpuOperatorArgs(ClusterPolicySpec):
    """A cluster's GPU stack. With nothing set, it is what NVIDIA's chart installs."""

    version: Annotated[str, Syntax(r"v?\d+\.\d+\.\d+\S*", "a release such as v26.7.0")] | None = None
    """The operator's release, shipped or added. The default is the newest that this library ships, so pin it."""
    chart: PlainText | None = None
    """The path of a chart that you pulled, read through `helm` on every run. `gpuop release add` reads one once."""
    namespace: Namespace | None = None
    """Where the operator and its operands run. The default is gpu-operator."""
    release_name: Name | None = None
    """What Helm would call the release. It is in NFD's names and selectors. The default is gpu-operator."""
    cluster_policy_name: Name | None = None
    """The ClusterPolicy's name, cluster-policy by default. Changing it removes every operand, the driver too."""
    policy_kind: Literal["ClusterPolicy", "GPUCluster", "none"] | None = None
    """The root resource: ClusterPolicy (the default), GPUCluster for Dynamic Resource Allocation, or none."""
    defaults: Literal["chart", "controller"] | None = None
    """What an unset field means: the chart's value (the default), or what it means in a bare ClusterPolicy."""
    platform: Platform | None = None
    """The Kubernetes distribution, whose preset applies under your own settings."""
    pools: list[Pool] | None = None
    """The GPU nodes. Tolerations, sharing and drivers follow from them."""
    infrastructure: Infrastructure | None = None
    oke_addons: OkeAddons | None = None
    efa_device_plugin: EfaDevicePlugin | None = None
    mirror: Mirror | None = None
    proxy: Proxy | None = None
    operator: Operator | None = None
    nfd: NodeFeatureDiscoveryArgs | None = None
    network_operator: NetworkOperatorArgs | None = None
    nvidia_drivers: list[NvidiaDriverArgs] | None = None
    """Drivers for groups of nodes. Left unset with `driver.useNvidiaDriverCRD` on, there is one named default."""
    dra_driver: Annotated[DraDriver | None, Since("v26.7.0")] = None
    cluster: ClusterFacts | None = None
    checks: Checks | None = None
    manage: Manage | None = None
    take_over: bool | None = None
    """Adopt the objects of an install that Helm, kubectl or OLM made, in place and with no operand restarted."""
    guard: Guard | None = None
    rollout: Rollout | None = None
    wait: Wait | None = None
    verify: Verify | None = None
    alerts: Alerts | None = None
    on_destroy: OnDestroy | None = None
    unset: list[PlainText] | None = None
    """Paths whose default is removed, as null does in Helm: `operator.resources.limits.cpu`."""
    overrides: dict[str, dict[str, Any]] | None = None
    """For what the model lacks: a patch merged into each object that its key names, as `Kind` or `Kind/name`."""
    extra_objects: list[ExtraObject] | None = None
    """More Kubernetes objects to create, as they are."""
