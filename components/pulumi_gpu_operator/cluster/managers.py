"""Who wrote a field of a live object, as its `managedFields` tell."""

from pulumi_gpu_operator.core.tree import Path, Tree, get, split_path

from .connection import MANAGER

PULUMI_MANAGERS = ("pulumi-", MANAGER)
"""How the name of a field manager begins, when a Pulumi program wrote the field."""


def managers_of(live: Tree | None, path: str | Path) -> set[str]:
    """The field managers that own the field, or a part of it."""
    field = ("fieldsV1", *(f"f:{step}" for step in split_path(path)))
    return {entry["manager"] for entry in get(live, "metadata.managedFields", []) if get(entry, field) is not None}
