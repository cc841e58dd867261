"""Whether a change may go ahead. The components' hooks and `gpuop impact` fetch the facts, and act on the verdict."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.fleet.hazards import ALL_NODES, NodeSet, Risk, hazard
from pulumi_gpu_operator.gpu.predict.relabelling import Relabelling, relabelling_risks

from .impact import Impact, impact
from .settings_diff import settings_diff
from .stand_ins import is_stand_in
from .usage import Usage


@dataclass(frozen=True)
class Live:
    """What the two configurations do not tell."""

    usage: Usage | None = None
    """None where the cluster was not read, so that every hazard stands."""
    usage_is_certain: bool = True
    """False where it may be that of another cluster. It then names jobs, but every hazard stands."""
    namespace_is_retained: bool = True
    """False where the state may still say to delete the Namespace when it leaves the program."""
    removed_drivers: Mapping[str, NodeSet] = field(default_factory=dict)
    """The NvidiaDriver components that have left the program, each with its nodes."""
    relabelling: Relabelling | None = None
    """A node whose labels change although the settings do not."""
    provider_move: str | None = None
    """Why the update would not simply change the install where it is."""
    takes_over: bool = False
    other_owner: str | None = None
    """Why the install that is taken over would later be deleted by someone else."""
    unmarked_secrets: bool = False
    """Whether either configuration may hold a secret that has no stand-in, as after a transform."""


class Verdict(NamedTuple):
    effect: Impact
    hazards: list[Finding]
    """What needs the token."""
    warnings: list[Finding]
    """With the hazards that the cluster shows to be harmless."""
    token: str | None
    """It names the change, whatever nodes and pods there are. None for a change that is never a hazard."""
    allowed: bool
    """Whether `guard.allow` holds the token."""
    refused: bool
    node_sets: list[NodeSet]
    """The nodes that `Live.usage` has to cover. Empty where it would add nothing."""
    affected: Usage | None
    """The nodes and jobs that the hazards and evictions reach. None where there are none, or no usage was given."""
    diff: list[str]
    """The changed settings, where the change is refused."""


def decide(old: Config, new: Config, live: Live) -> Verdict:
    """Secrets in the configurations must have been replaced with stand-ins, since the verdict's diff quotes values."""
    predicted = impact(old, new)
    effect = replace(predicted, risks=(*predicted.risks, *_other_hazards(old, new, live, predicted)))
    weighed = effect
    if live.usage and live.usage_is_certain:
        weighed = Impact(risks=tuple(_weighed(risk, live.usage) for risk in effect.risks))
    node_sets = _node_sets(weighed)
    token = token_of(effect) if effect.hazards else None
    allowed = token in (new["guard.allow"] or [])
    refused = bool(weighed.hazards) and not allowed and new["guard.enabled"] is not False
    causes = dict.fromkeys(cause.at for change in effect.changes for cause in change.causes)
    return Verdict(
        effect=effect,
        hazards=weighed.hazards,
        warnings=weighed.warnings,
        token=token,
        allowed=allowed,
        refused=refused,
        node_sets=node_sets,
        affected=live.usage.within(node_sets) if live.usage and node_sets else None,
        diff=settings_diff(old, new, causes, paths_only=live.unmarked_secrets) if refused else [],
    )


def token_of(effect: Impact) -> str:
    """A slow hash: the token is public, and a value that went into it may be a secret that nothing marks as one."""
    hashed = hashlib.scrypt(effect.token.encode(), salt=b"gpuop", n=2**14, r=8, p=1, dklen=5)
    return f"change-{hashed.hex()}"


def _other_hazards(old: Config, new: Config, live: Live, predicted: Impact) -> Iterator[Risk]:
    if _drops_namespace(old, new) and not live.namespace_is_retained:
        message, fix = "`skip` would delete the namespace.", "To keep it, update without this change first."
        yield hazard("namespace-deleted", "manage.namespace", message, old.values["namespace"], fix)
    for name, nodes in live.removed_drivers.items():
        message = f"The NvidiaDriver `{name}` has left the program. Its nodes lose their driver and GPU workloads."
        yield hazard("driver-removed", (), message, name, evicts=True).on([nodes])
    if live.relabelling:
        yield from relabelling_risks(new, live.relabelling)
    if live.provider_move:
        yield hazard("provider-moves", (), live.provider_move, live.provider_move)
    if live.other_owner:
        yield hazard("other-owner", (), live.other_owner, None)
    if live.takes_over and (touched := [*predicted.restarted, *predicted.deleted]):
        message = f"These settings differ from the live ones, and would restart or delete {', '.join(touched)}."
        causes = [[cause.at, cause.values] for change in predicted.changes for cause in change.causes]
        yield hazard("takeover-restarts", (), message, [touched, causes])


def _drops_namespace(old: Config, new: Config) -> bool:
    owned = old.origin == "model" and old["manage.namespace"] == "create" and not old["takeOver"]
    return owned and new["manage.namespace"] == "skip"


def _weighed(risk: Risk, usage: Usage) -> Risk:
    """The risk, or a warning in its place where the cluster shows that it harms nothing."""
    if risk.nodes is None or risk.finding.severity != "error":
        return risk
    reached = usage.within(_nodes_of(risk))
    if not reached.nodes:
        reason = "It reaches no existing node, so it needs no token."
    elif risk.only_if_busy and not reached.jobs:
        reason = "No GPU pod runs there now, so it needs no token."
    else:
        return risk
    return Risk(replace(risk.finding, severity="warning", fix=reason))


def _node_sets(effect: Impact) -> list[NodeSet]:
    harmful = (each for each in effect.risks if each.finding.severity == "error" or each.evicts is not False)
    return [node_set for risk in harmful for node_set in _nodes_of(risk)]


def _nodes_of(risk: Risk) -> list[NodeSet]:
    if risk.nodes is None:
        return [ALL_NODES]
    return [_widened(node_set) for node_set in risk.nodes]


def _widened(node_set: NodeSet) -> NodeSet:
    """No node has a stand-in for a name or a label, so matching by one would miss the nodes that it stands for."""
    if any(map(is_stand_in, [*node_set.names, *node_set.selector.values()])):
        return ALL_NODES
    return node_set
