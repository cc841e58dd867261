"""The effective configuration, which everything downstream reads."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from .deferred import UNKNOWN, NotKnown, is_output, known
from .findings import Finding
from .model.base import Model
from .model.fields import fields
from .release import Release
from .tree import Path, Tree, dotted, get, map_scalars, put, split_path

Origin: TypeAlias = Literal["model", "helm", "manifest", "addon"]


@dataclass(frozen=True)
class Config:
    model: type[Model]
    """The class at the top of the settings."""
    release: Release
    given: Tree
    """What the user wrote, under the model's paths."""
    values: Tree
    """The same over the defaults, with all that follows from platform, pools and mirror."""
    origin: Origin = "model"
    """The form that the user wrote it in."""
    derived: bool = True
    """False when the platform and pools are only facts to judge by, as for values that Helm will install."""
    unknown: frozenset[Path] = frozenset()
    """Paths whose values were wrong, or not known to a policy check."""
    unresolved: tuple[Finding, ...] = ()
    """The parts of the input that could not be read, so that `values` may lack anything."""
    uninterpreted: tuple[str, ...] = ()
    """Digests of the parts of the input whose effect is not predicted."""

    neighbours: tuple[Tree, ...] | None = None
    """The other Kubernetes objects of the same cluster in the stack, where a policy check can see them."""

    def __getitem__(self, path: str | Path) -> Any:
        """The effective value, or None. Raises NotKnown for a value that is not known yet."""
        value: Any = self.values
        for step in split_path(path):
            value = value.get(step) if isinstance(value, dict) else get(value, (step,))
            if value is UNKNOWN or is_output(value):
                raise NotKnown(f"`{dotted(path)}`")
        return value

    def gave(self, path: str | Path) -> bool:
        return get(self.given, path) is not None

    def derive(self, path: str, value: Any) -> None:
        """Sets a value that follows from other settings, unless the user has set or unset it."""
        if not self.gave(path) and path not in self.given.get("unset", []):
            put(self.values, path, value)

    def deploys(self, operand: str) -> bool:
        known(self[operand])
        section = fields(self.model)[operand].shape.model
        return bool(section.deployed(self.values, self.release))

    def env(self, path: str | Path) -> dict[str, Any]:
        """The `env` list under a path, by name."""
        return {variable["name"]: variable.get("value", "") for variable in self[(*split_path(path), "env")] or []}

    def fact(self, path: str, option: str = "") -> Any:
        """A declared fact, such as `platform` or `cluster.installed.nfd`. Raises NotKnown where there is none."""
        if (value := self[path]) is None:
            raise NotKnown(f"`{path}`", f"Declare `{path}`" + (f", or pass {option}." if option else "."))
        return value

    def pools_with(self, key: str, option: str) -> list[tuple[Path, Any]]:
        """The pools that declare a fact, with their paths. Raises NotKnown where none does."""
        pools = enumerate(self["pools"] or [])
        if not (found := [(("pools", i), pool) for i, pool in pools if known(pool.get(key)) is not None]):
            raise NotKnown(f"`pools[].{key}`", f"Declare `{key}` in `pools`, or pass {option}.")
        return list(found)

    def plain(self) -> "Config":
        """With UNKNOWN in the place of every Output and every unknown path."""
        given, values = (
            map_scalars(tree, lambda v: UNKNOWN if is_output(v) else v) for tree in (self.given, self.values)
        )
        for path in sorted(self.unknown, key=len, reverse=True):
            while path and not _has_room(values, path):
                path = path[:-1]
            if path:
                put(values, path, UNKNOWN)
        return replace(self, given=given, values=values)


def _has_room(tree: Tree, path: Path) -> bool:
    parent, last = get(tree, path[:-1]), path[-1]
    return isinstance(parent, dict) or (isinstance(parent, list) and isinstance(last, int) and last < len(parent))
