"""Where things are among the Network Operator's settings."""

from collections.abc import Iterator
from dataclasses import dataclass

from pulumi_gpu_operator.core.tree import Path, Tree, get

ROOT: Path = ("networkOperator",)
DEFAULT_NAMESPACE = "nvidia-network-operator"
DEFAULT_RELEASE_NAME = "network-operator"
CLUSTER_POLICY_NAME = "nic-cluster-policy"
"""The operator ignores a NicClusterPolicy of any other name."""

COMPONENTS: tuple[tuple[str, ...], ...] = (
    ("ofedDriver",),
    ("rdmaSharedDevicePlugin",),
    ("sriovDevicePlugin",),
    ("secondaryNetwork", "multus"),
    ("secondaryNetwork", "cniPlugins"),
    ("secondaryNetwork", "ipoib"),
    ("nvIpam",),
    ("nicFeatureDiscovery",),
    ("docaTelemetryService",),
    ("ibKubernetes",),
    ("nicConfigurationOperator", "operator"),
    ("nicConfigurationOperator", "configurationDaemon"),
    ("spectrumXOperator",),
    ("spectrumXOperator", "xPlane"),
)
"""The places in a policy that name an image."""

NETWORK_LISTS: dict[tuple[str, ...], tuple[str, str]] = {
    ("macvlanNetworks",): ("mellanox.com/v1alpha1", "MacvlanNetwork"),
    ("ipoibNetworks",): ("mellanox.com/v1alpha1", "IPoIBNetwork"),
    ("hostDeviceNetworks",): ("mellanox.com/v1alpha1", "HostDeviceNetwork"),
    ("sriov", "networks"): ("sriovnetwork.openshift.io/v1", "SriovNetwork"),
    ("sriov", "ibNetworks"): ("sriovnetwork.openshift.io/v1", "SriovIBNetwork"),
}
OBJECT_LISTS: dict[tuple[str, ...], tuple[str, str]] = {
    ("nicNodePolicies",): ("mellanox.com/v1alpha1", "NicNodePolicy"),
    ("ipPools",): ("nv-ipam.nvidia.com/v1alpha1", "IPPool"),
    ("cidrPools",): ("nv-ipam.nvidia.com/v1alpha1", "CIDRPool"),
    ("sriov", "poolConfigs"): ("sriovnetwork.openshift.io/v1", "SriovNetworkPoolConfig"),
    ("sriov", "nodePolicies"): ("sriovnetwork.openshift.io/v1", "SriovNetworkNodePolicy"),
    **NETWORK_LISTS,
}
"""The lists of which each item is one object, with its API version and kind."""


@dataclass(frozen=True)
class Policy:
    """The NicClusterPolicy or a NicNodePolicy."""

    at: Path
    spec: Tree
    name: str | None = None
    """A NicNodePolicy's."""

    @property
    def owner(self) -> str:
        return f"NicNodePolicy/{self.name}" if self.name else f"NicClusterPolicy/{CLUSTER_POLICY_NAME}"

    @property
    def suffix(self) -> str:
        """What joins the names of its workloads."""
        return f"-{self.name}" if self.name else ""

    def components(self) -> Iterator[tuple[tuple[str, ...], Tree]]:
        """The sections that it deploys, each with its place in the policy."""
        for key in COMPONENTS:
            section = get(self.spec, key)
            if section is not None:
                yield key, section


def is_digest(version: object) -> bool:
    return isinstance(version, str) and version.startswith("sha256:")


def has_pinned_image(driver: Tree) -> bool:
    """Whether `ofedDriver` alone decides the image. Otherwise it changes with the tags that the registry lists."""
    return driver.get("forcePrecompiled") is True or is_digest(driver.get("version"))


def policies(network: Tree) -> list[Policy]:
    """`network` is the settings under `networkOperator`. The NicClusterPolicy comes first, even with no section."""
    listed = enumerate(network.get("nicNodePolicies", []))
    own = [Policy((*ROOT, "nicNodePolicies", index), spec, spec["name"]) for index, spec in listed]
    return [Policy(ROOT, network), *own]
