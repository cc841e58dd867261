"""Whether a cluster's GPUs work, and why not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.tree import Path, Tree

# How many seconds a cause may last before the wait gives up on it.
BRIEFLY, A_WHILE, LONG = 10.0, 60.0, 300.0


@dataclass(frozen=True)
class Cause:
    id: str
    message: str
    fix: str = ""
    nodes: Sequence[str] = ()
    at: Path = ()
    detail: str = ""
    """What the cluster itself says. It may change while the cause stays the same."""
    blocks: bool = True
    """False for what is worth knowing, but keeps no GPU from working."""
    patience: float | None = None
    """None for what may heal by itself at any time."""
    explains_others: bool = False
    """True for what other causes tend to follow from, which is listed ahead of them."""

    def finding(self) -> Finding:
        where = f" Node{'s' * (len(self.nodes) > 1)}: {some(self.nodes)}." if self.nodes else ""
        message = f"{self.message} {self.detail}".rstrip() + where
        return Finding(self.id, "error" if self.blocks else "warning", self.at, message, self.fix)


@dataclass(frozen=True)
class Rollout:
    """A predicted DaemonSet, and on how many of its nodes it is current and ready."""

    name: str
    owner: str
    """Its custom resource, as `Kind/name`."""
    images: Sequence[str]
    """The operand's own comes first."""
    ready: int
    wanted: int


@dataclass(frozen=True)
class Report:
    state: str | None = None
    """The custom resource's own word, like `namespace` and `conditions`. It is often wrong: ask `ready`."""
    namespace: str | None = None
    conditions: list[Tree] = field(default_factory=list)
    causes: list[Cause] = field(default_factory=list)
    rollouts: list[Rollout] = field(default_factory=list)
    gpu_nodes: int = 0
    allocatable: dict[str, int] = field(default_factory=dict)
    confirmed: bool = True
    """False while nothing shows that the operator has seen the latest spec. A change that restarts nothing stays so."""

    @property
    def ready(self) -> bool:
        return not any(cause.blocks for cause in self.causes)

    @property
    def findings(self) -> list[Finding]:
        return [cause.finding() for cause in self.causes]

    @property
    def warnings(self) -> list[Finding]:
        return [cause.finding() for cause in self.causes if not cause.blocks]

    def summary(self) -> str:
        if self.ready:
            offered = ", ".join(f"{count} {name}" for name, count in self.allocatable.items())
            return f"Ready: {self.gpu_nodes} GPU node{'s' * (self.gpu_nodes != 1)}{offered and ', '}{offered}."
        ready, wanted = sum(r.ready for r in self.rollouts), sum(r.wanted for r in self.rollouts)
        pods = f" ({ready} of {wanted} operand pods)" if wanted else ""
        return f"Not ready{pods}: {self.findings[0].message}"


def gathered(causes: Iterable[Cause]) -> list[Cause]:
    """One cause for all the nodes that share it. The most telling come first."""
    nodes: dict[Cause, list[str]] = {}
    for cause in causes:
        nodes.setdefault(replace(cause, nodes=()), []).extend(cause.nodes)
    merged = (replace(cause, nodes=sorted(set(names))) for cause, names in nodes.items())
    return sorted(
        merged, key=lambda cause: (not cause.blocks, cause.patience is None, not cause.explains_others, not cause.fix)
    )


def hidden(text: str, secrets: Iterable[str]) -> str:
    """The shortest values stay, since they would match by chance."""
    for secret in sorted((secret for secret in secrets if len(secret) > 5), key=len, reverse=True):
        text = text.replace(secret, "[hidden]")
    return text


def some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
