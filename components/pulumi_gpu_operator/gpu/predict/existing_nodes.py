"""The same nodes under two configurations. Pools describe nodes: to declare a fact changes none."""

from dataclasses import dataclass, replace
from functools import cached_property

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.tree import Tree, pick
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.clouds import cloud_of
from pulumi_gpu_operator.fleet.hazards import ALL_NODES, NodeSet, moving
from pulumi_gpu_operator.fleet.node_groups import Nodes
from pulumi_gpu_operator.fleet.pools import covers_cluster, is_labelled_for_user, selector_of

from .node_setup import labels_to_add
from .nodes import declared_runtime, pool_nodes
from .operands import Workload, planned, site_of

_SYSTEM = ("os", "kernel")
_FACTS = (*_SYSTEM, "gpu", "gpusPerNode", "nodes")
# Labels that ask for something, so that nodes did not have them before a pool did.
_REQUESTS = (labels.WORKLOAD, labels.PLUGIN_CONFIG, labels.MIG_CONFIG, labels.VGPU_CONFIG, labels.CC_MODE)


@dataclass(frozen=True)
class Existing:
    """Nodes that were there before the change, as a pool on each side of it."""

    before: Tree
    after: Tree
    described: bool = True
    """The new configuration still says what they should do."""
    certain: bool = True
    """False where they may not be there: a first pool's may be new, and those that leave a pool may be gone."""

    @property
    def name(self) -> str:
        return str(self.after["name"])


@dataclass(frozen=True)
class Sides:
    old: Config
    new: Config

    @cached_property
    def existing(self) -> list[Existing]:
        old, new = pools_of(self.old), pools_of(self.new)
        if not old:
            first = [Existing(_undeclared(pool), pool, certain=False) for pool in new.values() if not cloud_of(pool)]
            unnamed: Tree = {"name": "", "labels": {}, "taints": []}
            return first or [Existing(unnamed, unnamed)]
        homes = {known(node): name for name, pool in new.items() for node in pool.get("nodeNames", [])}
        return [
            self._following(pool, new.get(home or ""))
            for name, pool in old.items()
            for home in dict.fromkeys([homes.get(known(node)) for node in pool.get("nodeNames", [])] or [name])
        ]

    def _following(self, before: Tree, after: Tree | None) -> Existing:
        name = before["name"]
        if after is None and before.get("nodeNames"):
            # The patch that held their labels goes. They may have left the cluster already.
            return _pair(before, {**pick(before, ["nodeSelector"]), "name": moving(name, ""), "labels": {}}, False)
        if after is None:
            return Existing(before, before, described=False)
        if after["name"] != name:
            return _pair(before, {**after, "name": moving(name, after["name"])})
        if covers_cluster(self.old) and not covers_cluster(self.new) and not is_labelled_for_user(after):
            # Nobody had to give these nodes the labels that a default stood in for.
            given = next(pool for pool in self.new.given["pools"] if pool["name"] == name).get("labels", {})
            absent = before["labels"].keys() - labels_to_add(self.old, before).keys() - given.keys()
            after = {**after, "labels": {key: value for key, value in after["labels"].items() if key not in absent}}
        return _pair(before, after)

    def live_nodes(self, *groups: str) -> list[NodeSet]:
        """How to find those of the `existing` groups in the cluster."""
        old = pools_of(self.old)
        if not old or covers_cluster(self.old):
            return [ALL_NODES]
        return [nodes for group in groups for nodes in nodes_of(old[group.partition(">")[0]])]

    @cached_property
    def nodes_before(self) -> list[Nodes]:
        return self._nodes([pair.before for pair in self.existing])

    @cached_property
    def nodes_after(self) -> list[Nodes]:
        """Those that were there, in the same order, and then the added ones."""
        systems = {pair.name: pick(pair.after, _SYSTEM) for pair in self.existing}
        added = [
            {**pool, "name": f"{name} (new)"}
            for name, pool in pools_of(self.new).items()
            if name not in systems or systems[name] | pick(pool, _SYSTEM) != systems[name]
        ]
        return self._nodes([*(pair.after for pair in self.existing), *added])

    @cached_property
    def before(self) -> list[Workload]:
        return [workload for workload in self._planned(self.old, self.nodes_before) if not workload.refusal]

    @cached_property
    def after(self) -> list[Workload]:
        """With those that the operator refuses."""
        return self._planned(self.new, self.nodes_after)

    def _nodes(self, pools: list[Tree]) -> list[Nodes]:
        runtime = declared_runtime(self.new) or declared_runtime(self.old)
        return [pool_nodes(pool, runtime) for pool in pools]

    def _planned(self, config: Config, nodes: list[Nodes]) -> list[Workload]:
        sites = [site_of(side, nodes) for side in (self.old, self.new)]
        site = max(sites, key=lambda site: site.openshift)
        return planned(config, nodes, replace(site, values=config.values, release=config.release))


def pools_of(config: Config) -> dict[str, Tree]:
    return {known(known(pool)["name"]): pool for pool in config["pools"] or []}


def nodes_of(pool: Tree) -> list[NodeSet]:
    """A pool's nodes, with any that were given one of its labels by hand."""
    found = [NodeSet.labelled(selector_of(pool))]
    found += (NodeSet.labelled({key: value}) for key, value in pool["labels"].items() if key in _REQUESTS)
    if names := pool.get("nodeNames"):
        found.append(NodeSet(names=tuple(names)))
    return found


def _pair(before: Tree, after: Tree, certain: bool = True) -> Existing:
    # A new OS or kernel comes with new nodes, which run beside the old ones for a time.
    return Existing(
        {**pick(after, _FACTS), **before, **pick(after, ("name", "gpusPerNode"))},
        {**pick(before, _FACTS), **after, **pick(before, _SYSTEM)},
        certain=certain,
    )


def _undeclared(pool: Tree) -> Tree:
    own = {key: value for key, value in known(pool.get("labels", {})).items() if key not in _REQUESTS}
    return {**pick(pool, ("name", "nodeSelector", "taints", *_FACTS)), "labels": own}
