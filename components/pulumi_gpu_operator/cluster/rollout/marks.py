"""A rollout's progress as labels and annotations on nodes."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, get_args

from pulumi_gpu_operator.cluster.connection import CONFLICT, Connection
from pulumi_gpu_operator.cluster.nodes import ROLLOUT_HOLD, ROLLOUT_LAYOUT, ROLLOUT_PHASE, SKIP_UPGRADE, UPGRADE_STATE
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Tree, get, put
from pulumi_gpu_operator.fleet.labels import DEPLOY_LABEL, MIG_CONFIG
from pulumi_gpu_operator.stack.rollout.facts import VALIDATION_REQUIRED, LayoutHold, Mark, Phase, RolloutNode
from pulumi_gpu_operator.stack.rollout.step import Write

Record = TypeVar("Record", Mark, LayoutHold)

MANAGER_LABEL = DEPLOY_LABEL + "mig-manager"
_LAYOUT_STATE = f"{MIG_CONFIG}.state"
# Each of these annotations holds the details of the label with its name.
_MARK, _LAYOUT_HOLD = ROLLOUT_PHASE, ROLLOUT_LAYOUT
_KEEPS_CORDON = "nvidia.com/gpu-driver-upgrade.node-initial-state.unschedulable"
_VALIDATION_START = "nvidia.com/gpu-driver-upgrade-validation-start-time"


def marked_node(manifest: Tree, **facts: Any) -> RolloutNode:
    """The fields that a step can change come from the Node, and the others from `facts`."""
    metadata = manifest["metadata"]
    labels, annotations = metadata.get("labels", {}), metadata.get("annotations", {})
    mark = None
    if labels.get(ROLLOUT_PHASE) in get_args(Phase):
        mark = (_record(Mark, manifest, _MARK) or Mark())._replace(phase=labels[ROLLOUT_PHASE])
    skipped = labels.get(SKIP_UPGRADE) == "true"
    return RolloutNode(
        name=metadata["name"],
        resource_version=metadata.get("resourceVersion", ""),
        mark=mark,
        held=labels.get(ROLLOUT_HOLD) == "true" if mark else skipped,
        skipped=skipped,
        cordoned=get(manifest, "spec.unschedulable", False),
        keeps_cordon=_KEEPS_CORDON in annotations,
        upgrade_state=labels.get(UPGRADE_STATE, ""),
        layout_hold=_record(LayoutHold, manifest, _LAYOUT_HOLD),
        manager_off=labels.get(MANAGER_LABEL) == "false",
        layout_state=labels.get(_LAYOUT_STATE, ""),
        **facts,
    )


def write_nodes(connection: Connection, writes: Iterable[Write]) -> bool:
    """Returns False if a node had changed since it was read. That node is left as it is."""
    all_written = True
    for before, after in writes:
        old, new = _stored(before), _stored(after)
        if old == new:
            continue
        patch: Tree = {"metadata": {"resourceVersion": before.resource_version}}
        for path, value in new.items():
            if value != old[path]:
                put(patch, path, value)
        if before.upgrade_state == VALIDATION_REQUIRED != after.upgrade_state:
            # The operator would count the next validation from this time.
            put(patch, ("metadata", "annotations", _VALIDATION_START), None)
        try:
            connection.patch({"apiVersion": "v1", "kind": "Node", "metadata": {"name": before.name}}, patch)
        except ConfigError as error:
            if error.findings[0].rule != CONFLICT:
                raise
            all_written = False
    return all_written


def _stored(node: RolloutNode) -> Mapping[tuple[str, ...], object]:
    """By their paths in a Node. None removes a value."""
    labels = {
        ROLLOUT_PHASE: node.phase,
        ROLLOUT_HOLD: "true" if node.held and node.mark else None,
        ROLLOUT_LAYOUT: "held" if node.layout_hold else None,
        SKIP_UPGRADE: "true" if node.skipped else None,
        UPGRADE_STATE: node.upgrade_state or None,
        MANAGER_LABEL: "false" if node.manager_off else "true",
        _LAYOUT_STATE: node.layout_state or None,
    }
    annotations = {
        _MARK: json.dumps(node.mark._asdict()) if node.mark and node.mark != Mark() else None,
        _LAYOUT_HOLD: json.dumps(node.layout_hold._asdict()) if node.layout_hold else None,
        _KEEPS_CORDON: "true" if node.keeps_cordon else None,
    }
    return {
        **{("metadata", "labels", key): value for key, value in labels.items()},
        **{("metadata", "annotations", key): value for key, value in annotations.items()},
        ("spec", "unschedulable"): node.cordoned or None,
    }


def _record(kind: type[Record], manifest: Tree, key: str) -> Record | None:
    text = get(manifest, ("metadata", "annotations", key))
    if text is None:
        return None
    try:
        return kind(**json.loads(text))
    except (TypeError, ValueError):
        name = manifest["metadata"]["name"]
        message = f"The annotation {key} of node {name} is not one that this version wrote."
        fix = f"Remove it with `kubectl annotate node {name} {key}-`."
        raise refusal(Finding("rollout-unreadable", "error", (), message, fix)) from None
