"""Groups of alike nodes, as a pool declares them or as the cluster has them."""

from dataclasses import dataclass, field, replace

from pulumi_gpu_operator.core.release import Behaviour, Release, numbers
from pulumi_gpu_operator.core.tree import Tree

NFD = "feature.node.kubernetes.io/"

_MAJOR_TAG_FOR_NEW_SYSTEMS = Behaviour(since="26.3")
"""The driver's tag has only the major version of Rocky, and of RHEL from 10."""
_MAJOR_TAG_FOR_RHEL_FAMILY = Behaviour(since="26.7")
"""The driver's tag has only the major version of Rocky, Oracle Linux and every RHEL."""


OS_ID, OS_VERSION, RHCOS = (f"{NFD}system-os_release.{key}" for key in ("ID", "VERSION_ID", "OSTREE_VERSION"))


KERNEL = f"{NFD}kernel-version.full"


@dataclass(frozen=True)
class Nodes:
    """GPU nodes that are alike. Their OS and kernel are among the labels, under NFD's keys."""

    name: str = ""
    labels: Tree = field(default_factory=dict)
    count: int | None = None
    runtime: str | None = None
    """containerd, cri-o or docker."""
    complete: bool = False
    """These are all their labels, as for live nodes. Otherwise a selector may match by one that nobody declared."""

    @classmethod
    def from_labels(cls, labels: Tree, name: str = "", count: int = 1, runtime: str | None = None) -> "Nodes":
        """Live nodes. `runtime` may be a node's containerRuntimeVersion."""
        return cls(name, dict(labels), count, runtime and runtime.partition("://")[0], complete=True)

    def label(self, key: str) -> str | None:
        """A label's value, where it is known."""
        value = self.labels.get(key)
        return value if isinstance(value, str) else None

    @property
    def os(self) -> str | None:
        """As os-release has it: `rhel9.4`."""
        name, version = self.label(OS_ID), self.label(OS_VERSION)
        return name + version if name and version else None

    @property
    def kernel(self) -> str | None:
        return self.label(KERNEL)

    def os_tag(self, release: Release) -> str | None:
        """As a driver's tag has it, which for some systems is without the minor version."""
        name, version = self.label(OS_ID), self.label(OS_VERSION)
        if not name or not version:
            return None
        if release.has(_MAJOR_TAG_FOR_RHEL_FAMILY):
            short = name in ("rocky", "rhel", "ol")
        else:
            is_new = name == "rocky" or (name == "rhel" and numbers(version) >= (10,))
            short = is_new and release.has(_MAJOR_TAG_FOR_NEW_SYSTEMS)
        return name + (version.partition(".")[0] if short else version)

    def having(self, labels: Tree) -> "Nodes":
        """With those of the labels that it lacks."""
        return replace(self, labels={**labels, **self.labels})
