"""Which tests run on which nodes."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.selectors import Selectors
from pulumi_gpu_operator.gpu.resolve.sharing import GPU_RESOURCE

from .floors import floor_across_nodes, floor_within_node
from .nodes import Candidate
from .pools import PoolUnderTest, pools_under_test
from .results import Outcome, Result, Verdict, not_tested

Kind: TypeAlias = Literal["cuda", "dcgm", "nccl", "nccl-fabric"]
KINDS: tuple[Kind, ...] = ("cuda", "dcgm", "nccl", "nccl-fabric")
"""In the order in which they run. Each needs the GPUs that the one before has given back."""

_CORDON_TOLERATION = {"key": "node.kubernetes.io/unschedulable", "operator": "Exists", "effect": "NoSchedule"}
_NO_NIC_RESOURCE = "no resource is known that gives a pod the fabric: set `fabric.resource`"
_USUAL_SAMPLE = 2
_USUAL_DCGM_LEVEL = 2


@dataclass(frozen=True)
class Trial:
    """One test on one node, or on two."""

    kind: Kind
    pool: PoolUnderTest
    nodes: tuple[str, ...]
    resource: str
    devices: int
    """How many of the resource each pod takes."""
    level: int = 0
    floor: int | None = None
    nics: dict[str, int] = field(default_factory=dict)
    """What each pod takes in order to use the fabric."""

    def result(self, verdict: Verdict) -> Result:
        name = self.kind if self.resource == GPU_RESOURCE else f"{self.kind} {self.resource.rpartition('/')[2]}"
        return Result(self.pool.name, self.nodes, name, verdict)


@dataclass
class Plan:
    trials: list[Trial] = field(default_factory=list)
    decided: list[Result] = field(default_factory=list)
    """What is known without running anything."""
    notes: list[str] = field(default_factory=list)


def plan_tests(config: Config, nodes: Iterable[Candidate], only: Collection[str] | None = None) -> Plan:
    """Tests a sample of each pool's nodes, or else exactly the nodes in `only`."""
    pools = pools_under_test(config)
    if only is None:
        members = _members(pools, nodes)
        return _plan(config, [(pool, members[pool.name]) for pool in pools], config["verify.nodesPerPool"])
    wanted = set(only)
    members = _members(pools, (node for node in nodes if node.name in wanted))
    plan = _plan(config, [(pool, members[pool.name]) for pool in pools if members[pool.name]], "100%", whole=False)
    plan.decided += _absent(wanted, (node for group in members.values() for node in group))
    return plan


def plan_for_rollout(config: Config, nodes: Iterable[Candidate], names: Collection[str]) -> Plan:
    """Each node is tested alone and despite its cordon. One in a pool that the tests leave out gets no result."""
    present = [replace(node, is_cordoned=False) for node in nodes]
    pools = pools_under_test(config)
    members = _members(pools, present)
    groups = [
        (replace(pool, tolerations=[*pool.tolerations, _CORDON_TOLERATION], tests_fabric=False), members[pool.name])
        for pool in pools
        if members[pool.name] and not pool.obstacle
    ]
    plan = _plan(config, groups, "100%", whole=False)
    plan.decided += _absent(set(names), present)
    return plan


def _absent(wanted: set[str], found: Iterable[Candidate]) -> list[Result]:
    verdict = not_tested("no pool under test has a node of this name")
    return [Result("", (name,), "cuda", verdict) for name in sorted(wanted - {node.name for node in found})]


def plan_from_description(config: Config) -> Plan:
    """The plan for nodes that are just as the pools describe them, with made-up names where the pools give none."""
    sample = config["verify.nodesPerPool"]
    groups = []
    for pool in pools_under_test(config):
        size = _sample_size(sample, pool.size or _USUAL_SAMPLE)
        names = pool.node_names or [f"{pool.name}-node-{number + 1}" for number in range(size)]
        resources = pool.resources_on(Candidate("")) | pool.nics
        nodes = [Candidate(name, resources=resources) for name in names]
        groups.append((pool, nodes[: _sample_size(sample, len(nodes))] if pool.node_names else nodes))
    return _plan(config, groups, "100%", whole=False)


def _members(pools: list[PoolUnderTest], nodes: Iterable[Candidate]) -> dict[str, list[Candidate]]:
    selectors = Selectors({index: pool.selector for index, pool in enumerate(pools)})
    members = defaultdict(list)
    for node in nodes:
        # Two tests at once would take each other's GPUs, so a node counts for one pool only.
        if matches := selectors.matching(node.labels):
            members[pools[matches[0]].name].append(node)
    return members


def _sample_size(sample: int | str | None, nodes: int) -> int:
    if isinstance(sample, str) and sample.endswith("%"):
        return math.ceil(nodes * int(sample[:-1]) / 100)
    return min(nodes, int(sample or _USUAL_SAMPLE))


def _plan(
    config: Config, groups: list[tuple[PoolUnderTest, list[Candidate]]], sample: int | str | None, whole: bool = True
) -> Plan:
    """`whole` says that each group is all that the cluster has of its pool."""
    plan = Plan()
    for pool, nodes in groups:
        if why := pool.obstacle or ("" if nodes else "it has no nodes"):
            plan.decided.append(Result(pool.name, (), "cuda", not_tested(why)))
            continue
        free_first = sorted(nodes, key=lambda node: (bool(node.obstacle(pool.tolerations)), node.name))
        chosen = free_first[: _sample_size(sample, len(nodes))]
        if len(chosen) < len(nodes):
            plan.notes.append(f"Pool {pool.name}: a sample of {len(chosen)} of its {len(nodes)} nodes.")
        if whole and len(chosen) == len(nodes) < _sample_size(sample, pool.size or 0):
            why = f"it has {len(nodes)} of the {pool.size} nodes that it declares"
            plan.decided.append(Result(pool.name, (), "cuda", not_tested(why)))
        _plan_pool(config, pool, chosen, plan)
    return plan


def _plan_pool(config: Config, pool: PoolUnderTest, nodes: list[Candidate], plan: Plan) -> None:
    usable = []
    for node in nodes:
        if verdict := _verdict_without_test(pool, node):
            plan.decided.append(Result(pool.name, (node.name,), "cuda", verdict))
        else:
            usable.append(node)
            plan.trials += _on_one_node(config, pool, node)
    if not usable or (config["verify.dcgm"] is None and config["verify.nccl"] is None):
        return
    whole = [node for node in usable if pool.has_whole_gpus(node)]
    if len(whole) < len(usable):
        plan.notes.append(f"Pool {pool.name}: DCGM and NCCL need whole GPUs, so shared ones get only the CUDA test.")
    if config["verify.nccl"] is None or not whole:
        return
    if any(pool.resources_on(node)[GPU_RESOURCE] == 1 for node in whole):
        plan.notes.append(f"Pool {pool.name}: a node with one GPU gets no NCCL test within the node.")
    if pool.fabric and pool.tests_fabric:
        _plan_fabric(config, pool, whole, plan)
    elif not pool.fabric:
        plan.notes.append(f"Pool {pool.name}: it has no `fabric`, so NCCL is not tested across nodes.")


def _verdict_without_test(pool: PoolUnderTest, node: Candidate) -> Verdict | None:
    if why := node.obstacle(pool.tolerations):
        return not_tested(why)
    return _shortfall(node, pool.resources_on(node))


def _shortfall(node: Candidate, resources: dict[str, int]) -> Verdict | None:
    for resource, expected in resources.items():
        if (offered := node.resources.get(resource, 0)) < expected:
            return Verdict(Outcome.FAILED, f"the node advertises {offered} of {expected} {resource}")
    return None


def _on_one_node(config: Config, pool: PoolUnderTest, node: Candidate) -> Iterator[Trial]:
    resources, here = pool.resources_on(node), (node.name,)
    if not pool.has_whole_gpus(node):
        # A process sees one MIG instance, and a sharing plugin may refuse a request for more than one replica.
        yield from (Trial("cuda", pool, here, resource, 1) for resource in resources)
        return
    gpus = node.resources[GPU_RESOURCE]
    yield Trial("cuda", pool, here, GPU_RESOURCE, gpus)
    if config["verify.dcgm"] is not None:
        yield Trial("dcgm", pool, here, GPU_RESOURCE, gpus, level=config["verify.dcgm.level"] or _USUAL_DCGM_LEVEL)
    if config["verify.nccl"] is not None and gpus > 1:
        floor = _own_floors(config, pool).get("withinNode", floor_within_node(node.product or pool.gpu, gpus))
        yield Trial("nccl", pool, here, GPU_RESOURCE, gpus, floor=floor)


def _plan_fabric(config: Config, pool: PoolUnderTest, nodes: list[Candidate], plan: Plan) -> None:
    connected = []
    for node in nodes:
        verdict = _shortfall(node, pool.nics) if pool.nics else not_tested(_NO_NIC_RESOURCE)
        if verdict:
            plan.decided.append(Result(pool.name, (node.name,), "nccl-fabric", verdict))
        else:
            connected.append(node)
    if len(connected) == 1:
        verdict = not_tested("there is no second node to test it with")
        plan.decided.append(Result(pool.name, (connected[0].name,), "nccl-fabric", verdict))
        return
    # An odd node out is paired with the first, which then runs twice.
    for index in range(0, len(connected), 2):
        pair = (connected[index], connected[(index + 1) % len(connected)])
        plan.trials.append(_across(config, pool, pair))


def _across(config: Config, pool: PoolUnderTest, pair: tuple[Candidate, Candidate]) -> Trial:
    fabric, nics = pool.fabric["type"], pool.nics
    gpus = min(node.resources[GPU_RESOURCE] for node in pair)
    if fabric == "efa":
        # Each adapter is a device of its own, and the pool's shape may not tell how many there are.
        nics = {name: min(node.resources[name] for node in pair) for name in nics}
    floor = _own_floors(config, pool).get("acrossNodes", floor_across_nodes(pair[0].product or pool.gpu, gpus, fabric))
    return Trial("nccl-fabric", pool, (pair[0].name, pair[1].name), GPU_RESOURCE, gpus, floor=floor, nics=nics)


def _own_floors(config: Config, pool: PoolUnderTest) -> dict[str, int]:
    return dict(config["verify", "nccl", "floors", pool.name] or {})


def in_rounds(trials: Iterable[Trial]) -> list[list[Trial]]:
    """Groups whose tests can run at once, since no two of them share a node."""
    rounds: list[list[Trial]] = []
    next_round: dict[str, int] = defaultdict(int)
    for trial in sorted(trials, key=lambda trial: KINDS.index(trial.kind)):
        index = max(next_round[node] for node in trial.nodes)
        if index == len(rounds):
            rounds.append([])
        rounds[index].append(trial)
        next_round.update(dict.fromkeys(trial.nodes, index + 1))
    return rounds
