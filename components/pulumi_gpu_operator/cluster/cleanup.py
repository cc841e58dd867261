"""What an install leaves on the nodes, and the removal of it."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get, without_empty

from .connection import Connection

_OPERATOR = (
    "nvidia.com/gpu.present",
    "nvidia.com/gpu.deploy.",
    "nvidia.com/gpu-driver-upgrade",
    "nvidia.com/gpu-operator.",
)
_MIG_STATE = "nvidia.com/mig.config.state"
_NFD = "nfd.node.kubernetes.io/"
_NFD_DOMAIN = "feature.node.kubernetes.io"


def left_on_nodes(config: Config) -> list[str]:
    """What destroy does not remove."""
    labels = not config["onDestroy.pruneNodeLabels"]
    left = {
        "The operator's nvidia.com labels and annotations (see onDestroy.pruneNodeLabels)": labels,
        "NFD's labels and annotations (see onDestroy.pruneNodeLabels)": labels and config["nfd.enabled"],
        "The driver's kernel modules, until a reboot if a process still holds a GPU": config["driver.enabled"],
        "The container toolkit's files, in toolkit.installDir": config.deploys("toolkit"),
        "The GPUs' MIG layout, and the label nvidia.com/mig.config": config.deploys("migManager"),
    }
    return [what for what, stays in left.items() if stays]


def prune_nodes(connection: Connection, *, operator: bool, nfd: bool) -> int:
    """Removes the labels and annotations that those two set, and returns the number of nodes changed."""
    changed = 0
    for node in connection.list("v1", "Node"):
        marks = {key: get(node, ("metadata", key), {}) for key in ("labels", "annotations")}
        listed = _listed_by_nfd(marks["annotations"]) if nfd else set()
        prefixes = (*((*_OPERATOR, _MIG_STATE) if operator else ()), *((_NFD,) if nfd else ()))
        removals = {
            key: dict.fromkeys(name for name in names if name in listed or name.startswith(prefixes))
            for key, names in marks.items()
        }
        if removals := without_empty(removals):
            connection.patch(node, {"metadata": removals})
            changed += 1
    return changed


def _listed_by_nfd(annotations: Tree) -> set[str]:
    """NFD notes what it set in annotations, without the domain where that is its own."""
    names = ",".join(annotations.get(f"{_NFD}feature-{what}", "") for what in ("labels", "annotations")).split(",")
    return {name if "/" in name else f"{_NFD_DOMAIN}/{name}" for name in names if name}
