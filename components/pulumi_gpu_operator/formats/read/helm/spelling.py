"""The chart's spelling of the model's paths, in both directions."""

import re
from functools import cache

from pulumi_gpu_operator.core.model.fields import Field, Shape, fields
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Path, dotted, split_path
from pulumi_gpu_operator.gpu.chart import NFD, RENAMED, UNREAD, holds
from pulumi_gpu_operator.gpu.model.policy import ClusterPolicySpec
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

CHART_SECTIONS = (*fields(ClusterPolicySpec), "draDriver", "nfd")
TO_MODEL = {split_path(theirs): split_path(ours) for theirs, ours in RENAMED.items()}
# The subchart has one key for NFD's repository and image.
TO_HELM = {ours: theirs for theirs, ours in TO_MODEL.items()} | {("nfd", "image"): (NFD, "image", "repository")}


def to_model(key: Path) -> Path:
    return _translated(key, TO_MODEL)


def to_helm(path: Path) -> Path:
    return _translated(path, TO_HELM)


def in_helms_words(text: str) -> str:
    """With the chart's key for each path of the model in backquotes."""
    return re.sub(r"(?<=`)\w+(\.\w+)+(?=`)", lambda path: dotted(to_helm(split_path(path[0]))), text)


def _translated(path: Path, table: dict[Path, Path]) -> Path:
    length = next((n for n in range(len(path), 0, -1) if path[:n] in table), None)
    return path if length is None else (*table[path[:length]], *path[length:])


@cache
def field_at(path: Path, model: type = GpuOperatorArgs) -> Field | None:
    """The field at a path in camelCase, through lists too."""
    shape, found = Shape("object", model), None
    for step in path:
        if isinstance(step, int) and shape.kind == "list":
            shape = shape.inner[0]
        elif shape.model and (found := fields(shape.model).get(str(step))):
            shape = found.shape
        else:
            return None
    return found


def chart_reads(release: Release, path: Path) -> bool:
    """Whether the chart has a key for a field, given that it has one for the field above."""
    found = field_at(path)
    if found is None or path[0] not in CHART_SECTIONS or holds(release, UNREAD.get(dotted(path))):
        return False
    if found.local and path[0] != "operator" and path[0] != "nfd":
        return False
    # NVIDIA's templates go on reading most fields that the operator has stopped acting on. NFD's do not.
    retired = path[0] == "nfd" and found.until and not release.until(found.until.release or "0")
    return not retired and release.since(found.since or "0")
