"""Validation that carries on, so that a file with mistakes still yields every finding and as much output as it can."""

from collections.abc import Collection
from typing import NamedTuple

from pydantic import ValidationError

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.tree import Path, Tree, copied, get, put, remove

from .base import Model
from .errors import place, validation_findings

_WELL_SHAPED = {"syntax", "literal_error", "greater_than_equal", "less_than_equal"}


class LenientResult(NamedTuple):
    tree: Tree
    findings: list[Finding]
    unknown: set[Path]
    """The paths of wrong values, which no rule should judge."""


def validate_leniently(model: type[Model], tree: Tree, keep_under: Collection[str] = ()) -> LenientResult:
    """Takes out what is wrong and validates the rest.

    Under the keys in `keep_under`, a wrong value of the right shape is put back, since leaving it out would change the
    meaning: a toleration without its key tolerates everything.
    """
    tree, result = copied(tree), LenientResult({}, [], set())
    to_put_back: dict[Path, object] = {}
    while True:
        try:
            result.tree.update(model.model_validate(tree).tree())
            break
        except ValidationError as error:
            if not result.findings:
                result.findings.extend(validation_findings(model, error))
            problems = [(detail["type"], *place(model, detail["loc"])[:2]) for detail in error.errors()]

        # For each value to take out, by the model's path and the typed one: whether it may be put back.
        wrong: dict[tuple[Path, Path], bool] = {}
        for kind, at, typed in problems:
            if kind in ("extra_forbidden", "invalid_key"):
                remove(tree, typed)
                continue
            result.unknown.add(at)
            depth = _depth_to_remove(kind, at)
            if depth == 0:
                return result
            where = at[:depth], typed[:depth]
            wrong[where] = wrong.get(where, True) and kind in _WELL_SHAPED and at[0] in keep_under
        for (at, typed), may_put_back in wrong.items():
            value = remove(tree, typed)
            if may_put_back:
                to_put_back[at] = value
            else:
                result.unknown.add(at)

    for at, value in to_put_back.items():
        if get(result.tree, at[:-1]) is not None:
            put(result.tree, at, value)
    return result


def _depth_to_remove(kind: str, at: Path) -> int:
    """How much of an error's path names the value that must go."""
    for depth, step in enumerate(at):
        if isinstance(step, int):
            # A list goes whole, so that no index shifts.
            return depth
    # A map that lacks a required field goes too.
    return len(at) - 1 if kind == "missing" else len(at)
