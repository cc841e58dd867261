"""One verdict on a snapshot, for the wait and for `gpuop status` alike."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.overrides import overridden
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.gpu.render.policy import nvidia_driver, root_resource

from .causes import nodes, pools, resources, upgrades
from .causes.controller import stalled
from .causes.drift import drift
from .causes.operands import operands
from .nodes import NodeGroup, names_of
from .report import Cause, Report, Rollout, gathered
from .snapshot import Snapshot


def judge(config: Config, snapshot: Snapshot, *, compare: bool = True) -> Report:
    """`compare` is off where the configuration was read from the cluster itself."""
    causes: list[Cause] = []
    live: dict[str, Tree] = {}
    for asked in _asked(config):
        if (found := snapshot.resource(asked["kind"], asked["metadata"]["name"])) is None:
            causes.append(resources.absent(asked, snapshot))
        else:
            live[f"{asked['kind']}/{asked['metadata']['name']}"] = found
            causes += drift(asked, found, snapshot.schemas[asked["kind"]]) if compare else ()
    causes += pools.sizes(config, snapshot.nodes)
    status: Tree = next((item.get("status", {}) for item in live.values()), {})
    report = Report(status.get("state"), status.get("namespace"), status.get("conditions", []))
    if not snapshot.nodes:
        empty = Cause("no-nodes", "The cluster has no nodes, so nothing runs yet, not even the operator.", blocks=False)
        return replace(report, causes=gathered([*causes, empty]))

    gpus = [group for group in snapshot.nodes if group.has_gpu]
    # A live policy that is not the one asked for makes other DaemonSets, and that would say nothing new.
    comparable = not any(cause.blocks and cause.id != "pool-short" for cause in causes)
    seen = list(operands(config, snapshot, live)) if comparable else []
    causes += [item for item in seen if isinstance(item, Cause)]
    causes += upgrades.upgrade_causes(snapshot)
    causes = upgrades.with_blocking_taints(causes, snapshot)
    causes += [*nodes.layouts(snapshot), *nodes.nfd_labels(config, snapshot), *nodes.down(snapshot)]

    confirmed = all(resources.is_answered(resource, snapshot) for resource in live.values())
    causes += resources.own_pods(config, snapshot, confirmed=confirmed)
    causes += pools.advertised(config, _untroubled(gpus, causes))
    excused = any(cause.id in ("pods-outdated", "node-not-ready") and not cause.blocks for cause in causes)
    for resource in live.values():
        causes += resources.reported(config, resource, snapshot, excused=excused)
        causes += stalled(config, resource, snapshot)

    allocatable: Counter[str] = Counter()
    for group in (group for group in gpus if group.up):
        allocatable += Counter({name: count * len(group.names) for name, count in group.allocatable.items()})
    return replace(
        report,
        causes=gathered(causes),
        rollouts=[item for item in seen if isinstance(item, Rollout)],
        gpu_nodes=len(names_of(gpus)),
        allocatable=dict(sorted(allocatable.items())),
        confirmed=confirmed or not gpus,
    )


def _untroubled(groups: list[NodeGroup], causes: list[Cause]) -> list[NodeGroup]:
    """The nodes for which nothing yet explains missing GPUs."""
    blocking = [cause for cause in causes if cause.blocks and cause.id != "pool-short"]
    if not all(cause.nodes for cause in blocking):
        return []
    named = {name for cause in blocking for name in cause.nodes}
    return [group for group in groups if group.up and named.isdisjoint(group.names)]


def _asked(config: Config) -> Iterator[Tree]:
    root = [] if config["policyKind"] == "none" else [root_resource(config)]
    for item in (*root, *map(nvidia_driver, config["nvidiaDrivers"])):
        yield overridden(config.values, item)
