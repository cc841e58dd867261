"""The settings that differ between two configurations, for someone who reviews a refused change."""

import difflib
import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Path, Tree, dotted, get, scalars_in

from .stand_ins import is_for_secret

# They steer an update, and are no part of what is installed.
_STEERING = ("guard", "wait", "checks", "onDestroy")
_MOST_LINES = 60
_LONGEST_VALUE = 200


class Edit(NamedTuple):
    """One scalar, which is None on the side that lacks it."""

    at: Path
    old: Any
    new: Any

    @property
    def heading(self) -> str:
        if self.old is None:
            return f"+ {dotted(self.at)}"
        return f"{'-' if self.new is None else '~'} {dotted(self.at)}"


def without_steering(settings: Tree) -> Tree:
    return {key: value for key, value in settings.items() if key not in _STEERING}


def settings_diff(old: Config, new: Config, causes: Collection[Path], *, paths_only: bool = False) -> list[str]:
    """Lines that start with +, - or ~. `causes` are the settings that restart something."""
    if old.origin == "model":
        # Where the user changed nothing, a transform or a new default did.
        edits = _edits_of(old.given, new.given) or _edits_of(old.values, new.values)
    else:
        # What was read from a cluster lacks most settings, and nothing tells which of its values are secret.
        edits = [edit for at in causes for edit in _edits(get(old.values, at), get(new.values, at), at)]
        paths_only = True
    lines = []
    for edit in edits:
        lines += [edit.heading] if paths_only else _lines(edit)
    if len(lines) > _MOST_LINES:
        return [*lines[:_MOST_LINES], f"and {len(lines) - _MOST_LINES} more lines"]
    return lines


def _edits_of(old: Tree, new: Tree) -> list[Edit]:
    return list(_edits(without_steering(old), without_steering(new), ()))


def _edits(old: Any, new: Any, at: Path) -> Iterator[Edit]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _edits(old.get(key), new.get(key), (*at, key))
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_edits(old, new, at)
    elif isinstance(old, dict | list) or isinstance(new, dict | list):
        yield from (Edit(path, value, None) for path, value in _scalars(old, at))
        yield from (Edit(path, None, value) for path, value in _scalars(new, at))
    else:
        yield Edit(at, old, new)


def _scalars(tree: Any, at: Path) -> list[tuple[Path, Any]]:
    """An empty map or list counts as one, since writing it can switch something on."""
    if tree is None:
        return []
    return list(scalars_in(tree, at)) or [(at, type(tree)())]


def _list_edits(old: list[Any], new: list[Any], at: Path) -> Iterator[Edit]:
    """Items are paired by name or by value, so that taking out one does not show as a change to all after it."""
    matcher = difflib.SequenceMatcher(None, list(map(_item_key, old)), list(map(_item_key, new)), autojunk=False)
    for verdict, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        were, are = range(old_start, old_end), range(new_start, new_end)
        if verdict == "equal" or len(were) == len(are):
            for was, now in zip(were, are, strict=True):
                yield from _edits(old[was], new[now], (*at, now))
            continue
        for index in were:
            yield from _edits(old[index], None, (*at, index))
        for index in are:
            yield from _edits(None, new[index], (*at, index))


def _item_key(item: Any) -> str:
    return repr(get(item, "name", item))


def _lines(edit: Edit) -> list[str]:
    values = [value for value in (edit.old, edit.new) if value is not None]
    if all(isinstance(value, str) and "\n" in value for value in (edit.old, edit.new)):
        changed = list(difflib.unified_diff(edit.old.splitlines(), edit.new.splitlines(), n=1, lineterm=""))
        return [f"{edit.heading}:", *(f"    {line[:_LONGEST_VALUE]}" for line in changed[2:])]
    return [f"{edit.heading}: {' => '.join(map(_shown, values))}"]


def _shown(value: Any) -> str:
    if is_for_secret(value):
        return "[secret]"
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
