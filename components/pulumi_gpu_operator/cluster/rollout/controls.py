"""What is done to a rollout from outside its loop: by the user, before an update, and when it is no longer wanted."""

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from pulumi_gpu_operator.cluster.connection import Connection
from pulumi_gpu_operator.cluster.nodes import ROLLOUT_PHASE, is_in_service, nvidia_resources
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.core.wording import first_few
from pulumi_gpu_operator.fleet.labels import MIG_CONFIG
from pulumi_gpu_operator.stack.rollout import moves
from pulumi_gpu_operator.stack.rollout.facts import RolloutNode
from pulumi_gpu_operator.stack.rollout.step import Write

from .install import (
    PAUSED,
    LiveInstall,
    find_install,
    layout_digest,
    read_layouts,
    require_install,
    setup_fault,
    upgrade_policies,
)
from .marks import MANAGER_LABEL, marked_node, write_nodes
from .read import MANAGER_SELECTOR, is_gpu_node, nodes_with_pod

_TRIES = 10
_MANAGER_STOP_SECONDS = 180


def pause(connection: Connection) -> None:
    """Also keeps every node waiting, so that a change which is made during the pause starts nowhere."""
    connection.patch(_require_setup(connection).root.manifest, {"metadata": {"annotations": {PAUSED: "true"}}})
    _rewrite(connection, lambda node, _: moves.keep_waiting(moves.withdraw(node)))


def resume(connection: Connection) -> None:
    connection.patch(require_install(connection).root.manifest, {"metadata": {"annotations": {PAUSED: None}}})


def hold(connection: Connection, names: Collection[str]) -> list[str]:
    """Returns the nodes whose change has begun, and so runs to its end first."""
    nodes = _require_nodes(connection, names)
    _require_setup(connection)
    _rewrite(connection, lambda node, _: moves.hold(node) if node.name in names else node)
    return [node.name for node in nodes if node.phase == "changing"]


def unhold(connection: Connection, names: Collection[str]) -> None:
    _require_nodes(connection, names)
    _rewrite(connection, lambda node, _: moves.unhold(node) if node.name in names else node)


def prepare_update(connection: Connection, layouts: Mapping[str, Any] | None, labels: Mapping[str, str | None]) -> None:
    """Before a change is written, keeps the operator and the MIG managers from acting on it by themselves.

    `layouts` are the new MIG layouts, or None where they are not ours to read. `labels` has each node that a pool
    names, with the layout label that the pool gives it.
    """
    install = find_install(connection)
    if install is None:
        return
    live_layouts, now = read_layouts(connection, install), time.time()
    live_digest = cache(lambda label: layout_digest(live_layouts, label))
    new_digest = cache(lambda label: layout_digest(layouts or {}, label))
    relabelled = set()

    def prepare(node: RolloutNode, manifest: Tree) -> RolloutNode:
        own = manifest["metadata"]["labels"]
        node = moves.keep_waiting(node)
        has_manager = own.get(MANAGER_LABEL, "false") != "false" or node.layout_hold is not None
        # A node that has never offered a GPU has no job to protect.
        if layouts is None or not has_manager or not nvidia_resources(get(manifest, "status.capacity", {})):
            return node
        label = own.get(MIG_CONFIG)
        is_dropped = label in live_layouts and label not in layouts
        if is_dropped and node.name not in labels:
            # The manager leaves a node as it is when its label names no layout.
            return node
        new_label = labels.get(node.name) or (None if is_dropped else label)
        node = moves.hold_layout(replace(node, layout=live_digest(label)), new_digest(new_label), now)
        if node.layout_hold and new_label != label and is_in_service(manifest):
            relabelled.add(node.name)
        return node

    _rewrite(connection, prepare)
    # A manager that is still stopping would act on a new label.
    deadline = time.monotonic() + _MANAGER_STOP_SECONDS
    while relabelled and (running := relabelled & nodes_with_pod(connection, install, MANAGER_SELECTOR)):
        if time.monotonic() > deadline:
            message = f"The MIG manager has not stopped on {first_few(sorted(running))}, so no layout was changed."
            raise refusal(Finding("rollout-failed", "error", (), message, "See why its pod does not end there."))
        time.sleep(1)


def abandon(connection: Connection, *, layouts: bool = False) -> None:
    """Leaves the nodes to the operator. Unless `layouts`, those that wait for a MIG layout stay as they are."""

    def release(node: RolloutNode, _: Tree) -> RolloutNode:
        if node.layout_hold is None:
            return moves.unmark(node)
        return replace(moves.unmark(node), layout_hold=None, manager_off=False) if layouts else moves.withdraw(node)

    _rewrite(connection, release, selector=ROLLOUT_PHASE)


def _require_setup(connection: Connection) -> LiveInstall:
    """Elsewhere no rollout would ever take our skip labels off again."""
    install = require_install(connection)
    if fault := setup_fault(upgrade_policies(connection, install)):
        raise refusal(fault)
    return install


def _require_nodes(connection: Connection, names: Collection[str]) -> list[RolloutNode]:
    found = {name: connection.get("v1", "Node", name) if name else None for name in names}
    if missing := [name for name, node in found.items() if not is_gpu_node(get(node, "metadata.labels", {}))]:
        message = f"The cluster at {connection.server} has no GPU node named {first_few(missing)}."
        raise refusal(Finding("no-such-node", "error", (), message, "`gpuop rollout status` lists the nodes."))
    return [marked_node(node) for node in found.values() if node]


def _rewrite(connection: Connection, change: Callable[[RolloutNode, Tree], RolloutNode], selector: str = "") -> None:
    """Applies a change to every GPU node, again where the node was written meanwhile."""
    for _ in range(_TRIES):
        writes = []
        for manifest in connection.list("v1", "Node", labels=selector):
            if is_gpu_node(get(manifest, "metadata.labels", {})):
                before = marked_node(manifest)
                if (after := change(before, manifest)) != before:
                    writes.append(Write(before, after))
        if write_nodes(connection, writes):
            return
    message = "Nodes kept changing while their labels were written."
    raise refusal(Finding("rollout-failed", "error", (), message, "Try again."))
