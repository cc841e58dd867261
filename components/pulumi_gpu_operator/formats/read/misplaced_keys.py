"""Keys that have no effect where they are: where each belongs, and whether it would change anything there."""

import difflib
import re
from functools import cache
from typing import Any, NamedTuple

from pulumi_gpu_operator.core.kubernetes.scheduling import LabelSelector, NodeSelectorTerm, Requirement
from pulumi_gpu_operator.core.model.fields import fields, shape_at, walk
from pulumi_gpu_operator.core.tree import Path, Tree, dotted, get, is_empty, pick, scalars_in, split_path
from pulumi_gpu_operator.gpu.chart import LEFTOVER, MISPLACED, SYNONYMS
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

from .conform import plain
from .helm.spelling import CHART_SECTIONS, field_at


class RightPlace(NamedTuple):
    path: Path | None
    """In the model. Empty for a setting that was meant to act and has no one place, None for a harmless one."""
    advice: str = ""


def right_place_of(path: Path, siblings: tuple[str, ...] = ()) -> RightPlace:
    """Where a key most likely belongs. `siblings` are more names that are right beside it."""
    text, name = dotted(path), str(path[-1])
    if name[:1].isspace():
        return RightPlace((), "It starts with a no-break space, or the like, which YAML does not count as indentation.")
    if re.fullmatch(LEFTOVER, text):
        return RightPlace(None)
    for pattern, (right, advice) in MISPLACED.items():
        if re.fullmatch(pattern, text):
            return RightPlace(None if right is None else split_path(right), advice)
    nested = (*path[:-1], *name.split("."))
    if "." in name and field_at(nested):
        return RightPlace(nested, "Write it as nested maps: a dot in a key is only a character.")
    parent = shape_at(GpuOperatorArgs, path[:-1])
    if parent and parent.model in (NodeSelectorTerm, LabelSelector) and name in fields(Requirement):
        return RightPlace((), "Put `key`, `operator` and `values` in an item of `matchExpressions`.")
    names = [*(fields(parent.model) if parent and parent.model else ()), *siblings] if path[1:] else CHART_SECTIONS
    normalized = {_normalized(other): other for other in (*names, *siblings) if other != name}
    if _normalized(name) in normalized:
        return RightPlace((*path[:-1], normalized[_normalized(name)]))
    if SYNONYMS.get(name) in names:
        return RightPlace((*path[:-1], SYNONYMS[name]))
    movable = name not in ("enable", "enabled") and not any(isinstance(step, int) for step in path)
    elsewhere = [other for other in _paths_by_name().get(name, []) if movable and other != path]
    for candidates in ([other for other in elsewhere if other[0] == path[0] or len(other) == 1], elsewhere):
        if len(candidates) == 1:
            return RightPlace(candidates[0])
    near = difflib.get_close_matches(_normalized(name)[:80], normalized, n=1, cutoff=0.8)
    return RightPlace((*path[:-1], normalized[near[0]]) if near else None)


def would_have_effect(path: Path, value: Any, right: Path | None, effective: Tree) -> bool:
    """Whether the key would change anything in its right place."""
    switched_off = len(path) > 1 and get(effective, (path[0], "enabled")) is False and "enabled" not in (right or ())
    if right is None or switched_off:
        return False
    if str(path[-1])[:1].isspace():
        return True
    shape = shape_at(GpuOperatorArgs, right) if right else None
    if isinstance(value, dict) and shape and shape.model:
        value = pick(value, fields(shape.model))
    current = get(effective, right) if right else None
    if is_map_for_text(value, right):
        # Such as `{install: false, name: nvidia}`, where only the text could be meant for the setting.
        return any(isinstance(item, str) and not _in_effect(item, current) for _, item in scalars_in(plain(value)))
    return not _in_effect(plain(value), current)


def is_map_for_text(value: Any, right: Path | None) -> bool:
    """Whether the value is a map, and so cannot be moved as it is to a setting that takes text."""
    shape = shape_at(GpuOperatorArgs, right) if right else None
    return isinstance(value, dict) and shape is not None and shape.kind == "string"


def _in_effect(value: Any, current: Any) -> bool:
    if isinstance(value, dict):
        return all(_in_effect(item, get(current, (key,))) for key, item in value.items())
    if isinstance(value, list):
        others = current if isinstance(current, list) else []
        return all(any(_same_item(item, other) for other in others) for item in value)
    return is_empty(value) or str(value) == str(current) or (value is False and current is None)


def _same_item(item: Any, other: Any) -> bool:
    if get(other, "operator") == "Exists":
        # A toleration of any value covers those for one.
        return all(other.get(key) in (None, "", get(item, key)) for key in ("key", "effect"))
    return _in_effect(item, other)


def _normalized(name: str) -> str:
    return re.sub(r"[-_]", "", name).lower()


@cache
def _paths_by_name() -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for section in CHART_SECTIONS:
        found.setdefault(section, []).append((section,))
        for path, field in walk(fields(GpuOperatorArgs)[section].shape.model, (section,)):
            if 0 not in path and "*" not in path and not field.until:
                found.setdefault(field.alias, []).append(path)
    return found
