"""The same nodes before and after a change, and what the operator runs on them each time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.tree import Tree, get, pick
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.clouds import cloud_of, uses_karpenter
from pulumi_gpu_operator.fleet.hazards import ALL_NODES, NodeSet, pools_text
from pulumi_gpu_operator.fleet.node_groups import Nodes
from pulumi_gpu_operator.fleet.pools import (
    covers_cluster,
    is_labelled_for_user,
    is_surely_empty,
    labels_of,
    selector_of,
)
from pulumi_gpu_operator.fleet.resolved import ResolvedPool

from .node_setup import labels_to_add
from .nodes import WORKLOADS, declared_runtime, pool_nodes
from .operands import DRIVERS_OVERLAP, Workload, planned, site_of
from .written import WrittenPlaces

_SYSTEM = ("os", "kernel")
_FACTS = (*_SYSTEM, "gpu", "gpusPerNode")
# Labels that ask an operand for something, so that nodes did not have them before a pool did.
_REQUESTS = (labels.WORKLOAD, labels.PLUGIN_CONFIG, labels.MIG_CONFIG, labels.VGPU_CONFIG, labels.CC_MODE)
JOINING = "the nodes that join {}"


class ExistingNodes(NamedTuple):
    """Existing nodes that the change treats alike, described as a pool before it and after it."""

    key: str
    before: ResolvedPool
    after: ResolvedPool
    live: tuple[NodeSet, ...]
    """How to find them in the cluster."""
    pool: str = ""
    wording: str = "the nodes of {}"
    """What a message calls them, with `{}` for the pool."""
    certain: bool = True
    """False where they may not be there, or may not have these labels."""
    relabelled: bool = True
    """False where they keep their labels although their pool changes or goes."""

    @property
    def names(self) -> list[str]:
        return sorted(name for nodes in self.live for name in nodes.names)


def describe(groups: Sequence[ExistingNodes]) -> str:
    """For a message: the nodes of pools `a`, `b` and the nodes that leave pool `c`."""
    pools: dict[str, list[str]] = {}
    for group in groups:
        pools.setdefault(group.wording, []).append(group.pool)
    return " and ".join(wording.format(pools_text(names)) for wording, names in pools.items())


@dataclass(frozen=True)
class Comparison:
    """Two configurations, applied to the same groups of nodes."""

    old: Config
    new: Config
    groups: list[ExistingNodes]
    hypothetical: bool = False
    """The old pools do not describe these nodes, so there may be none."""

    @cached_property
    def written_before(self) -> WrittenPlaces:
        return WrittenPlaces(self.old)

    @cached_property
    def written_after(self) -> WrittenPlaces:
        return WrittenPlaces(self.new)

    @cached_property
    def workloads_before(self) -> list[Workload]:
        nodes = self._nodes([{**group.before, "name": group.key} for group in self.groups])
        return [workload for workload in self._planned(self.old, nodes) if not workload.refusal]

    @cached_property
    def workloads_after(self) -> list[Workload]:
        """Includes those that the operator refuses, and those on the nodes that the change adds."""
        pools: list[ResolvedPool] = [{**group.after, "name": group.key} for group in self.groups]
        return self._planned(self.new, self._nodes(pools if self.hypothetical else pools + self._added_pools()))

    def groups_under(self, workload: Workload) -> dict[str, ExistingNodes]:
        """The groups on which it runs, by key."""
        return {nodes.name: self._by_key[nodes.name] for nodes in workload.nodes if nodes.name in self._by_key}

    @cached_property
    def _by_key(self) -> dict[str, ExistingNodes]:
        return {group.key: group for group in self.groups}

    def _added_pools(self) -> list[ResolvedPool]:
        """New pools, and the new nodes that a pool gets when its OS or kernel changes."""
        systems = {group.key: pick(group.after, _SYSTEM) for group in self.groups}
        return [
            {**pool, "name": f"{name} (new)"}
            for name, pool in pools_of(self.new).items()
            if name not in systems or systems[name] | pick(pool, _SYSTEM) != systems[name]
        ]

    def _nodes(self, pools: list[ResolvedPool]) -> list[Nodes]:
        runtime = declared_runtime(self.new) or declared_runtime(self.old)
        nodes = [pool_nodes(self.new, pool, runtime) for pool in pools]
        if not self.hypothetical:
            return nodes
        # Each selector has a group of its own, so the other groups are taken not to match it.
        selected_by = {key for selector in _driver_selectors(self.old, self.new).values() for key in selector}
        blanks = dict.fromkeys(selected_by - {labels.GPU_PRESENT}, "")
        return [group.having(blanks) for group in nodes]

    def _planned(self, config: Config, nodes: list[Nodes]) -> list[Workload]:
        old_site, new_site = site_of(self.old, nodes), site_of(self.new, nodes)
        # Declaring the platform does not change what the cluster is.
        site = new_site if new_site.openshift else old_site
        workloads = planned(config, nodes, replace(site, values=config.values, release=config.release))
        if not self.hypothetical:
            return workloads
        # Nodes that may not exist must not stop the drivers of those that do.
        return [replace(each, refusal="") if each.refusal == DRIVERS_OVERLAP else each for each in workloads]


def pools_of(config: Config) -> dict[str, ResolvedPool]:
    return {known(known(pool)["name"]): pool for pool in config["pools"] or []}


def compare_declared_nodes(old: Config, new: Config) -> Comparison:
    """The nodes that the old pools describe. If there were no pools, the new ones describe what was already there."""
    if pools_of(old):
        return Comparison(old, new, list(_old_pools(old, new)))
    first = [_first_pool(new, pool) for pool in pools_of(new).values() if "cloud" not in pool]
    bare: ResolvedPool = {"name": "", "labels": {}, "taints": []}
    return Comparison(old, new, first or [ExistingNodes("", bare, bare, (ALL_NODES,), wording="the GPU nodes")])


def compare_possible_nodes(old: Config, new: Config) -> Comparison:
    """Nodes that the old pools do not describe, but that the change would reach if they exist."""
    outside = _outside_pools(old)
    groups = [
        *_joining(old, new, outside[0]),
        *_not_relabelled(old, new),
        *outside,
        *_selected_by_drivers(old, new, outside),
    ]
    return Comparison(old, new, groups, hypothetical=True)


def nodes_of(config: Config, pool: ResolvedPool) -> tuple[NodeSet, ...]:
    """A pool's nodes, and any others that were given one of its requests by hand."""
    if covers_cluster(config) or not config.derived:
        return (ALL_NODES,)
    found = [NodeSet.labelled(selector_of(pool))]
    for key, value in pick(labels_of(pool), _REQUESTS).items():
        is_shared_with_other_pools = key in (labels.WORKLOAD, labels.CC_MODE)
        if not (is_shared_with_other_pools and is_labelled_for_user(pool)):
            found.append(NodeSet.labelled({key: value}))
    if names := pool.get("nodeNames"):
        found.append(NodeSet(names=tuple(names)))
    return tuple(found)


def _old_pools(old: Config, new: Config) -> Iterator[ExistingNodes]:
    new_pools = pools_of(new)
    homes = {known(node): name for name, pool in new_pools.items() for node in pool.get("nodeNames", [])}
    for name, pool in pools_of(old).items():
        if pool.get("nodeNames"):
            names_by_home: dict[str, list[str]] = {}
            for node in pool["nodeNames"]:
                names_by_home.setdefault(homes.get(known(node), ""), []).append(node)
            for home, names in names_by_home.items():
                yield _named_nodes(old, {**pool, "nodeNames": names}, new_pools.get(home))
        elif name in new_pools:
            before, after = _with_shared_facts(pool, _as_first_labelled(old, new, pool, new_pools[name]))
            yield ExistingNodes(name, before, after, nodes_of(old, pool), name)
        else:
            yield ExistingNodes(name, pool, pool, nodes_of(old, pool), name, certain=False, relabelled=False)


def _named_nodes(old: Config, pool: ResolvedPool, home: ResolvedPool | None) -> ExistingNodes:
    """Nodes that `pool` named, and that `home` names now. Without a home they lose the labels that we gave them."""
    name = pool["name"]
    before, after = _with_shared_facts(pool, home or {**pick(pool, ["nodeSelector"]), "name": "", "labels": {}})
    if after["name"] == name:
        return ExistingNodes(name, before, after, nodes_of(old, pool), name)
    live = (NodeSet(names=tuple(pool["nodeNames"])),)
    # A name that is dropped may be that of a node that has left the cluster.
    return ExistingNodes(
        f"{name}>{after['name']}", before, after, live, name, "the nodes that leave {}", home is not None
    )


def _first_pool(new: Config, pool: ResolvedPool) -> ExistingNodes:
    own = {key: value for key, value in known(pool.get("labels", {})).items() if key not in _REQUESTS}
    before: ResolvedPool = {**pick(pool, ("name", "nodeSelector", "taints", "nodes", *_FACTS)), "labels": own}
    return ExistingNodes(pool["name"], before, pool, nodes_of(new, pool), pool["name"], certain=False)


def _as_first_labelled(old: Config, new: Config, before: ResolvedPool, after: ResolvedPool) -> ResolvedPool:
    """A cluster's only pool needs no labels, so its nodes lack them when a second pool comes."""
    if not covers_cluster(old) or covers_cluster(new) or is_labelled_for_user(after):
        return after
    absent = before["labels"].keys() - labels_to_add(old, before).keys() - _written_labels(new, after).keys()
    return {**after, "labels": {key: value for key, value in after["labels"].items() if key not in absent}}


def _with_shared_facts(before: ResolvedPool, after: ResolvedPool) -> tuple[ResolvedPool, ResolvedPool]:
    """A fact that either side declares holds for both. A new OS or kernel comes only with new nodes."""
    return (
        {**pick(after, _FACTS), **before, **pick(after, ["gpusPerNode"])},
        {**pick(before, [*_FACTS, "nodes"]), **after, **pick(before, _SYSTEM)},
    )


def _as_labelled_by_hand(config: Config, pool: ResolvedPool) -> ResolvedPool:
    """The pool with only the labels that its owner had to put on its nodes."""
    return {**pool, "labels": {**labels_to_add(config, pool), **_written_labels(config, pool)}}


def _written_labels(config: Config, pool: ResolvedPool) -> Tree:
    given = (each for each in config.given.get("pools", []) if each["name"] == pool["name"])
    written: Tree = get(next(given, None), "labels", {})
    return written


def _unchanged(key: str, pool: ResolvedPool, live: tuple[NodeSet, ...], wording: str) -> ExistingNodes:
    return ExistingNodes(key, pool, pool, live, pool["name"], wording, certain=False, relabelled=False)


def _outside_pools(old: Config) -> list[ExistingNodes]:
    """Nodes in no pool: first those without labels, then those that were given a workload by hand."""
    pools = list(pools_of(old).values())
    if covers_cluster(old):
        return [_unchanged("*", _as_labelled_by_hand(old, pools[0]), (ALL_NODES,), "the nodes of {}")]
    wording = "any GPU nodes outside the pools" if pools else "some GPU nodes"
    groups = [_unchanged("*", {"name": "", "labels": {}}, (ALL_NODES,), wording)]
    if old["sandboxWorkloads.enabled"]:
        in_use = [labels_of(pool).get(labels.WORKLOAD) for pool in pools] or WORKLOADS
        for workload in WORKLOADS:
            if workload in in_use:
                own = {labels.WORKLOAD: workload}
                live = (NodeSet.labelled(own),)
                groups.append(
                    _unchanged(f"*{workload}", {"name": "", "labels": own}, live, f"{wording} labelled {workload}")
                )
    return groups


def _joining(old: Config, new: Config, outside: ExistingNodes) -> Iterator[ExistingNodes]:
    """Nodes that are named for the first time."""
    named = {node for pool in pools_of(old).values() for node in pool.get("nodeNames", [])}
    for name, pool in pools_of(new).items():
        if names := tuple(node for node in pool.get("nodeNames", []) if node not in named):
            own = labels_of(outside.before)
            outsider: ResolvedPool = {**outside.before, "labels": own, **pick(pool, ["nodeSelector"])}
            before, after = _with_shared_facts(outsider, pool)
            yield ExistingNodes(f">{name}", before, after, (NodeSet(names=names),), name, JOINING, certain=False)


def _not_relabelled(old: Config, new: Config) -> Iterator[ExistingNodes]:
    """Nodes whose labels no update changes: those set by hand, or by OKE when it made the nodes."""
    new_pools = pools_of(new)
    for name, pool in pools_of(old).items():
        if is_relabelled_for_user(pool) or is_surely_empty(pool):
            continue
        # The only pool is among the nodes outside the pools, with its fewest labels. Here it has them all.
        current = pool if "cloud" in pool or covers_cluster(old) else _as_labelled_by_hand(old, pool)
        if covers_cluster(old) or labels_of(current) != labels_of(new_pools.get(name, pool)):
            yield _unchanged(name, current, nodes_of(old, pool), "nodes that have the old labels of {}")


def is_relabelled_for_user(pool: ResolvedPool) -> bool:
    """Whether an update changes the labels of the pool's existing nodes."""
    return is_labelled_for_user(pool) and cloud_of(pool) != "oke" and not uses_karpenter(pool)


def _selected_by_drivers(old: Config, new: Config, outside: list[ExistingNodes]) -> Iterator[ExistingNodes]:
    """Nodes that an NVIDIADriver selects by labels which they already have."""
    described = [selector_of(pool) for pool in pools_of(old).values() if not pool.get("nodeNames")]
    for pool in (*pools_of(old).values(), *pools_of(new).values()):
        if is_labelled_for_user(pool) or is_surely_empty(pool):
            described.append({labels.POOL: pool["name"]})
    for (side, name), selector in _driver_selectors(old, new).items():
        if selector in described:
            continue
        described.append(selector)
        for base in outside:
            pool = {**base.before, "labels": {**labels_of(base.before), **selector}}
            live = (NodeSet.labelled({**base.live[0].selector, **selector}),)
            yield _unchanged(f"{base.key} {side} {name}", pool, live, f"any nodes that NVIDIADriver `{name}` selects")


def _driver_selectors(old: Config, new: Config) -> dict[tuple[str, str], Tree]:
    """By side and driver, with only the labels whose values are known."""
    return {
        (side, driver["name"]): NodeSet.labelled(driver["nodeSelector"]).selector
        for side, config in (("old", old), ("new", new))
        for driver in config["nvidiaDrivers"]
        if driver.get("nodeSelector")
    }
