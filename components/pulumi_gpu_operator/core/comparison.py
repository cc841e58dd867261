"""Settings as the controller understands them, so that two spellings of one thing compare equal."""

from collections.abc import Callable
from typing import Any

from .deferred import UNKNOWN, NotKnown, when_resolved
from .kubernetes.units import quantity
from .tree import Path, Tree, get, is_empty, map_scalars, scalars_in, split_path


def value_at(tree: Any, path: str | Path) -> Any:
    """The value or None, and UNKNOWN for all that lies under an unknown one."""
    for step in split_path(path):
        if tree is UNKNOWN or tree is None:
            break
        tree = tree.get(step) if isinstance(tree, dict) else get(tree, (step,))
    return tree


def is_unknown(value: Any) -> bool:
    """Whether any part of it is UNKNOWN."""
    return any(leaf is UNKNOWN for _, leaf in scalars_in(value))


def when_known(compute: Callable[..., Any], *arguments: Any) -> Any:
    """Calls `compute` once its arguments have resolved. The result is UNKNOWN if any part of them is."""
    return UNKNOWN if is_unknown(list(arguments)) else when_resolved(compute, *arguments)


def differs(old: Any, new: Any) -> bool | None:
    """Whether two values differ. The answer is None where only their unknown parts could."""
    if old is UNKNOWN or new is UNKNOWN:
        return None
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        parts = {differs(value, new[key]) for key, value in old.items()}
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        parts = {differs(*pair) for pair in zip(old, new, strict=True)}
    else:
        return isinstance(old, dict | list) or isinstance(new, dict | list) or bool(old != new)
    if True in parts:
        return True
    return None if None in parts else False


def as_written(value: Any) -> Any:
    """The value, or None where it is false or empty. Empty text inside a list or a map is kept."""
    return None if value is False or is_empty(value) else value


def without_blanks(value: Any) -> Any:
    """The value without empty fields at any depth, since a Go struct does not tell them from absent ones."""
    if isinstance(value, list):
        return [without_blanks(item) for item in value] or None
    if isinstance(value, dict):
        inner = {key: without_blanks(item) for key, item in value.items()}
        return {key: item for key, item in inner.items() if item is not None} or None
    return None if is_empty(value) else value


def amounts(resources: Any) -> Any:
    """Requests and limits as numbers, since the API server stores 1024Mi as 1Gi."""
    return map_scalars(without_blanks(resources), _amount)


def _amount(text: Any) -> Any:
    try:
        return quantity(text)
    except NotKnown:
        return text


def variables(env: Any) -> Any:
    """An `env` list as names and values, in order."""
    if not isinstance(env, list):
        return env
    return [[value_at(item, "name"), without_blanks(value_at(item, "value"))] for item in env] or None


def variables_by_name(env: Any) -> Any:
    """An `env` list as names and values, sorted by name, as the driver's digest takes it."""
    pairs = variables(env)
    if not isinstance(pairs, list) or not all(isinstance(name, str) for name, _ in pairs):
        return pairs
    return sorted(pairs, key=lambda pair: pair[0])


def labels_without(reserved: Callable[[str], bool]) -> Callable[[Any], Any]:
    def kept(labels: Tree | None) -> Any:
        if not isinstance(labels, dict):
            return labels
        return {key: value for key, value in labels.items() if not reserved(key)} or None

    return kept
