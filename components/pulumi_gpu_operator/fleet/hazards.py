"""Something about a change that its author should know."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.tree import Path, steps


@dataclass(frozen=True)
class NodeSet:
    """The nodes that have one of these names, and those that have all of these labels. With neither, every node."""

    names: tuple[str, ...] = ()
    selector: dict[str, str] = field(default_factory=dict)

    @classmethod
    def labelled(cls, selector: Mapping[str, object]) -> "NodeSet":
        """A label whose value is not known yet is left out, so that the set is too large and never too small."""
        return cls(selector={key: value for key, value in selector.items() if isinstance(value, str)})

    def matches(self, name: str, labels: Mapping[str, str]) -> bool:
        if self.names and not self.selector:
            return name in self.names
        return name in self.names or self.selector.items() <= labels.items()


ALL_NODES = NodeSet()


@dataclass(frozen=True)
class Concern:
    finding: Finding
    """An error is a hazard, which the guard stops."""
    evicts: bool | None = False
    """Whether GPU workloads are evicted or lose their GPUs. None where they may."""
    evidence: Any = field(default=None, repr=False)
    """What tells this change from another of its kind. It may hold secrets, so it is only ever hashed."""
    nodes: tuple[NodeSet, ...] | None = None
    """The existing nodes that it may reach, by their labels before the change. None where it is not tied to nodes."""
    only_if_busy: bool = False
    """The hazard needs a token only while GPU pods run on those nodes."""

    def on(self, nodes: Iterable[NodeSet], only_if_busy: bool = False) -> "Concern":
        return replace(self, nodes=tuple(nodes), only_if_busy=only_if_busy)


def hazard(
    rule: str, at: str | Path, message: str, evidence: Any, fix: str = "", evicts: bool | None = False
) -> Concern:
    return Concern(Finding(rule, "error", steps(at), message, fix), evicts, evidence)


def warning(rule: str, at: str | Path, message: str, fix: str = "", evicts: bool | None = False) -> Concern:
    return Concern(Finding(rule, "warning", steps(at), message, fix), evicts)


def moving(source: str, target: str) -> str:
    """Names the nodes that go from one pool to another, or to none. No pool's own name has this character."""
    return f"{source}>{target}"


def on_nodes(*groups: str) -> str:
    if not groups or "" in groups:
        return "the GPU nodes"
    pools = {
        "of": [name for name in groups if ">" not in name],
        "that leave": [name.partition(">")[0] for name in groups if ">" in name],
    }
    return " and ".join(f"the nodes {how} {_pools(names)}" for how, names in pools.items() if names)


def _pools(names: list[str]) -> str:
    quoted = [f"`{name}`" for name in dict.fromkeys(names)]
    return f"pool{'s' * (len(quoted) > 1)} {', '.join(quoted)}"
