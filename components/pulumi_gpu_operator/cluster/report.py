"""Whether a cluster's GPUs work, and why not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.tree import Path, Tree
from pulumi_gpu_operator.core.wording import counted, first_few

TEN_SECONDS, ONE_MINUTE, FIVE_MINUTES = 10.0, 60.0, 300.0


@dataclass(frozen=True)
class Cause:
    """One reason why the GPUs are not ready, or a warning."""

    id: str
    message: str
    fix: str = ""
    nodes: Sequence[str] = ()
    at: Path = ()
    detail: str = ""
    """What the cluster itself says. It may change while the cause stays the same."""
    blocks: bool = True
    """False for what is worth knowing, but keeps no GPU from working."""
    give_up_after: float | None = None
    """The seconds for which it may last before the wait fails. None is for what may heal at any time."""
    explains_others: bool = False
    """True for what other causes tend to follow from, which is listed ahead of them."""

    def finding(self) -> Finding:
        message = f"{self.message} {self.detail}".rstrip()
        if self.nodes:
            message += f" {'Node' if len(self.nodes) == 1 else 'Nodes'}: {first_few(self.nodes)}."
        return Finding(self.id, "error" if self.blocks else "warning", self.at, message, self.fix)


@dataclass(frozen=True)
class OperandStatus:
    """A predicted DaemonSet, and on how many of its nodes it is current and ready."""

    name: str
    owner: str
    """Its custom resource, as `Kind/name`."""
    images: Sequence[str]
    """The operand's main image comes first."""
    ready: int
    wanted: int


@dataclass(frozen=True)
class Report:
    state: str | None = None
    """This, `namespace` and `conditions` are the operator's own status, which is often wrong. Use `ready`."""
    namespace: str | None = None
    conditions: list[Tree] = field(default_factory=list)
    causes: list[Cause] = field(default_factory=list)
    operands: list[OperandStatus] = field(default_factory=list)
    gpu_nodes: int = 0
    allocatable: dict[str, int] = field(default_factory=dict)
    confirmed: bool = True
    """Whether the operator is proven to have seen the latest spec. A change that restarts no pod leaves no proof."""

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
            nodes = counted(self.gpu_nodes, "GPU node")
            resources = [f"{count} {name}" for name, count in self.allocatable.items()]
            return f"Ready: {', '.join([nodes, *resources])}."
        ready = sum(operand.ready for operand in self.operands)
        wanted = sum(operand.wanted for operand in self.operands)
        pods = f" ({ready} of {wanted} operand pods)" if wanted else ""
        return f"Not ready{pods}: {self.findings[0].message}"


def merge_causes(causes: Iterable[Cause]) -> list[Cause]:
    """Joins causes that differ only in their nodes, and puts the most useful first."""
    nodes: dict[Cause, list[str]] = {}
    for cause in causes:
        nodes.setdefault(replace(cause, nodes=()), []).extend(cause.nodes)
    merged = (replace(cause, nodes=sorted(set(names))) for cause, names in nodes.items())
    return sorted(
        merged,
        key=lambda cause: (not cause.blocks, cause.give_up_after is None, not cause.explains_others, not cause.fix),
    )


def redact(text: str, secrets: Iterable[str]) -> str:
    """Hides the secrets in a text. Very short ones are left, since they would match by chance."""
    for secret in sorted((secret for secret in secrets if len(secret) > 5), key=len, reverse=True):
        text = text.replace(secret, "[hidden]")
    return text
