"""The hazards and warnings that a change can have, and the nodes that they reach."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.tree import Path, split_path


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

    def includes(self, other: "NodeSet") -> bool:
        """Whether it has all the other's nodes, whatever the cluster."""
        if not self.names and not self.selector:
            return True
        has_names = set(other.names) <= set(self.names)
        if other.names and not other.selector:
            return has_names
        return has_names and bool(self.selector) and self.selector.items() <= other.selector.items()


ALL_NODES = NodeSet()


@dataclass(frozen=True)
class Risk:
    """A hazard or a warning about a change."""

    finding: Finding
    """An error is a hazard, which the guard stops."""
    evicts: bool | None = False
    """Whether GPU workloads are evicted or lose their driver. None where they may."""
    evidence: Any = field(default=None, repr=False)
    """What tells this change from another of its kind. It may hold secrets, so it is only ever hashed."""
    nodes: tuple[NodeSet, ...] | None = None
    """The existing nodes that it may reach, by their labels before the change. None where it is not tied to nodes."""
    only_if_busy: bool = False
    """The hazard needs a token only while GPU pods run on those nodes."""

    @property
    def is_hazard(self) -> bool:
        return self.finding.severity == "error"

    def on(self, nodes: Iterable[NodeSet], only_if_busy: bool = False) -> "Risk":
        return replace(self, nodes=tuple(nodes), only_if_busy=only_if_busy)


@dataclass(frozen=True)
class WorkloadChange:
    """What happens to one DaemonSet or Deployment."""

    action: Literal["create", "delete", "restart"]
    kind: str
    name: str
    owner: str
    """Its custom resource, as `Kind/name`."""
    causes: tuple[str, ...] = ()
    """The settings that restart it."""
    certain: bool = True
    pace: str | None = None

    def __str__(self) -> str:
        if not self.causes:
            return f"{self.action} {self.name}"
        pace = f", {self.pace}" if self.pace else ""
        return f"{'restart' if self.certain else 'may restart'} {self.name}{pace}: {', '.join(self.causes)}"


def hazard(rule: str, at: str | Path, message: str, evidence: Any, fix: str = "", evicts: bool | None = False) -> Risk:
    return Risk(Finding(rule, "error", split_path(at), message, fix), evicts, evidence)


def warning(rule: str, at: str | Path, message: str, fix: str = "", evicts: bool | None = False) -> Risk:
    return Risk(Finding(rule, "warning", split_path(at), message, fix), evicts)


def pools_text(names: Iterable[str]) -> str:
    quoted = [f"`{name}`" for name in dict.fromkeys(names)]
    return f"{'pools' if len(quoted) > 1 else 'pool'} {', '.join(quoted)}"
