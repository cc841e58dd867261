"""One verdict on a snapshot, for the wait and for `gpuop status` alike."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.overrides import overridden
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.gpu.render.policy import nvidia_driver, root_resource

from .causes import nodes, operator, pools, statuses, upgrades
from .causes.drift import drift_causes
from .causes.operands import check_operands
from .causes.rollout_marks import is_left_unchanged, with_rollout_causes
from .live_objects import LiveObject
from .nodes import NodeGroup, names_of
from .report import Cause, OperandStatus, Report, merge_causes
from .snapshot import Snapshot


def judge(config: Config, snapshot: Snapshot, *, check_drift: bool = True) -> Report:
    """Turn `check_drift` off where the configuration was read from the cluster itself."""
    causes: list[Cause] = []
    live: list[LiveObject] = []
    for wanted in _wanted_resources(config):
        found = snapshot.resource(wanted["kind"], wanted["metadata"]["name"])
        if found is None:
            causes.append(statuses.missing_resource(wanted, snapshot))
            continue
        live.append(found)
        if check_drift:
            causes += drift_causes(wanted, found, snapshot.schemas[found.kind])
    causes += pools.size_causes(config, snapshot.nodes)
    status = live[0].status if live else {}
    report = Report(status.get("state"), status.get("namespace"), status.get("conditions", []))
    if not snapshot.nodes:
        empty = Cause("no-nodes", "The cluster has no nodes, so nothing runs yet, not even the operator.", blocks=False)
        return replace(report, causes=merge_causes([*causes, empty]))

    # If the live policy is not the one asked for, its DaemonSets differ too, and comparing them would add nothing.
    operands = [] if _blocking(causes) else list(check_operands(config, snapshot, live))
    causes += [item for item in operands if isinstance(item, Cause)]
    causes += upgrades.upgrade_causes(snapshot)
    causes = upgrades.with_blocking_taints(causes, snapshot)
    causes += nodes.layout_causes(snapshot)
    causes = with_rollout_causes(causes, snapshot)
    causes += nodes.nfd_causes(config, snapshot)
    causes += nodes.out_of_service_causes(snapshot)

    confirmed = all(operator.has_acted_on(resource, snapshot) for resource in live)
    causes += operator.deployment_causes(config, snapshot, confirmed=confirmed)
    causes += pools.capacity_causes(config, _nodes_without_cause(snapshot.gpu_nodes, causes))
    expects_unready_pods = any(
        cause.id in ("pods-outdated", "node-not-ready", "rollout-left-out") and not cause.blocks for cause in causes
    )
    for resource in live:
        causes += statuses.status_causes(config, resource, snapshot, expects_unready_pods=expects_unready_pods)
        causes += operator.stall_causes(config, resource, snapshot)
    if snapshot.network:
        from .network.causes import check_network

        checked = list(check_network(config, snapshot.network))
        causes += [item for item in checked if isinstance(item, Cause)]
        operands += [item for item in checked if isinstance(item, OperandStatus)]

    return replace(
        report,
        causes=merge_causes(causes),
        operands=[item for item in operands if isinstance(item, OperandStatus)],
        gpu_nodes=len(names_of(snapshot.gpu_nodes)),
        allocatable=_total_allocatable(snapshot.gpu_nodes),
        # A NIC policy's status does not tell which spec it is about.
        confirmed=(confirmed or not snapshot.gpu_nodes) and not snapshot.network,
    )


def _blocking(causes: list[Cause]) -> list[Cause]:
    """An empty pool is left out, since it says nothing about the nodes that exist."""
    return [cause for cause in causes if cause.blocks and cause.id != "pool-short"]


def _nodes_without_cause(groups: list[NodeGroup], causes: list[Cause]) -> list[NodeGroup]:
    """The nodes on which nothing found so far would explain missing GPUs."""
    blocking = _blocking(causes)
    if any(not cause.nodes for cause in blocking):
        return []
    named = {name for cause in blocking for name in cause.nodes}
    return [
        group for group in groups if group.in_service and not is_left_unchanged(group) and named.isdisjoint(group.names)
    ]


def _total_allocatable(groups: list[NodeGroup]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for group in groups:
        if group.in_service:
            total += Counter({name: count * len(group.names) for name, count in group.allocatable.items()})
    return dict(sorted(total.items()))


def _wanted_resources(config: Config) -> Iterator[Tree]:
    if config["policyKind"] != "none":
        yield overridden(config.values, root_resource(config))
    for driver in config["nvidiaDrivers"]:
        yield overridden(config.values, nvidia_driver(driver))
