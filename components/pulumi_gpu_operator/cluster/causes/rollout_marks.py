"""Nodes that a rollout has yet to change, or to judge."""

from collections.abc import Iterator
from dataclasses import replace

from pulumi_gpu_operator.cluster.nodes import ROLLOUT_HOLD, ROLLOUT_LAYOUT, ROLLOUT_PHASE, NodeGroup, names_of
from pulumi_gpu_operator.cluster.report import ONE_MINUTE, Cause
from pulumi_gpu_operator.cluster.snapshot import Snapshot

from .upgrades import nodes_with_old_driver

_FIX = "`gpuop rollout status` says why, and `gpuop rollout run` carries the rollout on."


def with_rollout_causes(causes: list[Cause], snapshot: Snapshot) -> list[Cause]:
    """A failed node that the user holds no longer keeps the cluster from being ready."""
    own = list(_rollout_causes(snapshot))
    given_up = set(names_of(filter(_is_given_up, snapshot.gpu_nodes)))
    explained = {name for cause in own for name in cause.nodes}
    for cause in causes:
        if cause.id == "pods-outdated" and not cause.blocks and explained.issuperset(cause.nodes):
            continue
        is_excused = bool(cause.nodes) and given_up.issuperset(cause.nodes)
        own.append(replace(cause, blocks=False) if is_excused else cause)
    return own


def is_left_unchanged(group: NodeGroup) -> bool:
    """Such nodes are not expected to advertise what the plan says."""
    return ROLLOUT_LAYOUT in group.labels or _is_given_up(group)


def _is_given_up(group: NodeGroup) -> bool:
    return group.labels.get(ROLLOUT_PHASE) == "failed" and group.labels.get(ROLLOUT_HOLD) == "true"


def _rollout_causes(snapshot: Snapshot) -> Iterator[Cause]:
    outdated = nodes_with_old_driver(snapshot)
    for group in snapshot.gpu_nodes:
        phase, is_held = group.labels.get(ROLLOUT_PHASE), group.labels.get(ROLLOUT_HOLD) == "true"
        if phase is None:
            continue
        if phase == "failed" and not is_held:
            yield Cause("rollout-failed", "A rollout has failed.", _FIX, group.names, give_up_after=ONE_MINUTE)
        elif phase == "changing" or (phase == "emptying" and not is_held):
            yield Cause("rollout-unfinished", "A rollout is under way.", _FIX, group.names)
        elif names := [name for name in group.names if name in outdated or is_left_unchanged(group)]:
            is_left_out = is_held or group.cordoned or not group.in_service
            if is_left_out:
                message = "A rollout went on without nodes that are held, cordoned or down."
                yield Cause(
                    "rollout-left-out", message, "Once they are back, run `gpuop rollout run`.", names, blocks=False
                )
            else:
                yield Cause("rollout-unfinished", "Nodes wait for their turn in a rollout.", _FIX, names)
