"""What a change to the Network Operator does to running pods."""

from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.core.comparison import differs
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.release import last_patches, numbers
from pulumi_gpu_operator.core.tree import Path, Tree, dotted, get, pick
from pulumi_gpu_operator.fleet.fabric import NIC_PRESENT
from pulumi_gpu_operator.fleet.hazards import NodeSet, Risk, hazard, pools_text, warning
from pulumi_gpu_operator.fleet.pools import covers_cluster, selector_of
from pulumi_gpu_operator.network.releases import NETWORK_RELEASES
from pulumi_gpu_operator.network.resources_offered import policy_resources, virtual_function_resources
from pulumi_gpu_operator.network.sections import NETWORK_LISTS, ROOT, Policy

from .changes import is_reinstalled, pace_of, restart_causes
from .nodes import nodes_of
from .policies import init_container_image, policies_in_effect
from .workloads import INIT_CONTAINER, Workload, driver_of

_NIC = {NIC_PRESENT: "true"}
_PLACEMENT = ("tolerations", "nodeAffinity", "nodeSelector")
_LOSE_NICS = "Running pods lose their NICs, and no node is drained first."


def network_risks(old: Config, new: Config) -> Iterator[Risk]:
    before, after = _drivers(old), _drivers(new)
    kept = [] if is_reinstalled(old, new) else [owner for owner in after if owner in before]
    for owner, driver in before.items():
        if owner not in kept:
            message = f"The NIC driver of {owner} is unloaded. {_LOSE_NICS}"
            risk = hazard("nic-driver-removed", driver.image.path, message, owner)
            yield risk.on([_nodes(driver.policy)], only_if_busy=True)
    for owner, driver in after.items():
        if owner in kept:
            yield from _upgrade_risks(old, new, before[owner], driver)
            yield from _pool_moves(old, new, before[owner].policy, driver.policy)
        else:
            yield _first_load(driver.policy, _existing_nodes(old, new, driver.policy))
    if not before and not after:
        yield from _unseen_driver_risks(old, new)
    yield from _release_risks(old, new)
    yield from _sriov_risks(old, new)
    yield from _removal_risks(old, new)


def _drivers(config: Config) -> dict[str, Workload]:
    having = (policy for policy in policies_in_effect(config) if get(policy.spec, "ofedDriver") is not None)
    return {policy.owner: driver_of(config, policy) for policy in having}


def _nodes(policy: Policy) -> NodeSet:
    return NodeSet.labelled(_NIC | policy.spec.get("nodeSelector", {}))


def _existing_nodes(old: Config, new: Config, policy: Policy) -> list[NodeSet]:
    """Where a driver may land, by the labels that nodes have before the change. They may lack NFD's until then."""
    is_confined = policy.name or (not new.gave((*ROOT, "nodeAffinity")) and "nodeAffinity" in policy.spec)
    if not is_confined or not new["pools"] or covers_cluster(old) or not old["pools"]:
        return [NodeSet()]
    reached = {group.name for group in nodes_of(new, policy)}
    pools = [pool for config in (old, new) for pool in config["pools"] if pool["name"] in reached]
    return [NodeSet(tuple(pool.get("nodeNames", [])), NodeSet.labelled(selector_of(pool)).selector) for pool in pools]


def _first_load(policy: Policy, nodes: list[NodeSet], which: str = "its nodes") -> Risk:
    at, upgrades = (*policy.at, "ofedDriver"), _upgrades(policy)
    if upgrades.get("autoUpgrade") and upgrades.get("safeLoad"):
        message = f"With `safeLoad`, {which} are drained before the NIC driver of {policy.owner} is loaded."
        return hazard("nic-driver-drains", at, message, [policy.owner, which], evicts=True).on(nodes)
    message = f"The NIC driver of {policy.owner} takes the place of the one on {which}. {_LOSE_NICS}"
    return hazard("nic-driver-loads", at, message, [policy.owner, which]).on(nodes, only_if_busy=True)


def _upgrades(policy: Policy) -> Tree:
    return dict(get(policy.spec, "ofedDriver.upgradePolicy", {}))


def _upgrade_risks(old: Config, new: Config, before: Workload, after: Workload) -> Iterator[Risk]:
    causes = restart_causes(old, new, before, after)
    nodes, at = [_nodes(before.policy), _nodes(after.policy)], after.image.path
    was_automatic, is_automatic = (_upgrades(each.policy).get("autoUpgrade") for each in (before, after))
    switch = (*at, "upgradePolicy", "autoUpgrade")
    if was_automatic and not is_automatic:
        message = "Automatic upgrades of the NIC driver end. A node that one has cordoned stays cordoned."
        yield warning("nic-upgrades-stop", switch, message, "Let any upgrade finish first, or uncordon its node.")
    if not causes:
        if is_automatic and not was_automatic:
            yield _upgrades_start(after.policy, switch).on(nodes)
        return

    at, evidence = next(iter(causes)), [after.policy.owner, list(causes.values())]
    if _loads_peermem(new):
        message = "nvidia-peermem is built against the NIC driver, and may fail until the GPU driver is rebuilt."
        yield warning("peermem-outdated", at, message, "Afterwards, restart each node's GPU driver pod.")
    # The operator is updated before its policy, and so starts under the old one.
    starts_early = INIT_CONTAINER in causes or (*ROOT, "version") in causes
    if is_automatic or (was_automatic and starts_early):
        yield _rollout(after.policy if is_automatic else before.policy, causes, evidence).on(nodes)
        return
    if any(path[-1] in _PLACEMENT for path in causes):
        message = f"The NIC driver is loaded on nodes that it now reaches, and unloaded on others. {_LOSE_NICS}"
        yield hazard("nic-driver-loads", at, message, evidence).on([NodeSet()], only_if_busy=True)
    message = "Without `autoUpgrade` the old NIC driver pods stay, and the policy is notReady until they are gone."
    fix = "Drain each node and delete its driver pod, or turn `autoUpgrade` on until all are replaced."
    yield warning("nic-driver-stays", at, message, fix)


def _upgrades_start(policy: Policy, at: Path) -> Risk:
    """A drain evicts pods without a GPU too, so idle GPUs do not make it harmless."""
    start = f"Every NIC driver pod that is out of date is now replaced, {pace_of(policy)}."
    return _replacement(policy, at, start, [policy.owner, _upgrades(policy)], evicts=None)


def _rollout(policy: Policy, causes: dict[Path, tuple[Any, Any]], evidence: Any) -> Risk:
    at, settings = next(iter(causes)), ", ".join(f"`{dotted(path)}`" for path in causes)
    is_certain = any(differs(*values) for path, values in causes.items() if path != (*ROOT, "version"))
    start = f"The NIC driver {'is' if is_certain else 'may be'} replaced, {pace_of(policy)}, because of {settings}."
    return _replacement(policy, at, start, evidence, evicts=is_certain or None)


def _replacement(policy: Policy, at: Path, start: str, evidence: Any, evicts: bool | None) -> Risk:
    """Ends the message with what happens to a node's pods when its driver is replaced."""
    drain = _upgrades(policy).get("drain")
    if drain is None or drain.get("enable") is False:
        return hazard("nic-driver-reloads", at, f"{start} {_LOSE_NICS}", evidence, evicts=evicts)
    whom = "the pods that `drain.podSelector` picks" if drain.get("podSelector") else "every pod, with a GPU or not"
    message = f"{start} Each node with an NVIDIA NIC is drained of {whom}."
    return hazard("nic-driver-drains", at, message, evidence, evicts=evicts)


def _pool_moves(old: Config, new: Config, before: Policy, after: Policy) -> Iterator[Risk]:
    """A pool that joins or leaves a driver through its labels, with the policy unchanged."""
    had, has = ({group.name for group in nodes_of(*side)} for side in ((old, before), (new, after)))
    names = {pool["name"] for pool in new["pools"] or []}
    old_pools = {pool["name"]: pool for pool in old["pools"] or []}
    for name in sorted(names & (had ^ has)) if old_pools else []:
        which = f"the nodes of {pools_text([name])}"
        if name in has:
            selector = selector_of(old_pools[name]) if name in old_pools else None
            nodes = [NodeSet.labelled(selector)] if selector else _named_nodes(new, name)
            if nodes:
                yield _first_load(after, nodes, which)
        else:
            message = f"The NIC driver is unloaded on {which}. {_LOSE_NICS}"
            risk = hazard("nic-driver-removed", "pools", message, name)
            yield risk.on([NodeSet.labelled(selector_of(old_pools[name]))], only_if_busy=True)


def _named_nodes(config: Config, name: str) -> list[NodeSet]:
    """The nodes of a new pool that may exist already."""
    pool = next(pool for pool in config["pools"] if pool["name"] == name)
    if pool.get("nodeNames"):
        return [NodeSet(tuple(pool["nodeNames"]))]
    return [] if "cloud" in pool else [NodeSet.labelled(selector_of(pool))]


def _unseen_driver_risks(old: Config, new: Config) -> Iterator[Risk]:
    """The chart has no policy, so its values alone do not show whether a NIC driver runs."""
    if not (old["networkOperator"] and new["networkOperator"]):
        return
    if any(any(policy.components()) for config in (old, new) for policy in policies_in_effect(config)):
        return
    images = [init_container_image(config) for config in (old, new)]
    if differs(*images) is not False:
        message = (
            "The NIC driver's init container changes. If a policy from elsewhere runs a driver with `autoUpgrade`,"
            " each node with an NVIDIA NIC is drained of every pod."
        )
        yield hazard("nic-driver-drains", INIT_CONTAINER, message, images, evicts=None).on([NodeSet.labelled(_NIC)])


def _release_risks(old: Config, new: Config) -> Iterator[Risk]:
    """Source: life-cycle-management.rst in github.com/Mellanox/network-operator-docs."""
    before, after = old["networkOperator.version"], new["networkOperator.version"]
    if not before or not after:
        return
    at, series = (*ROOT, "version"), last_patches(NETWORK_RELEASES.versions())
    if numbers(after) < numbers(before):
        yield warning("release-downgrade", at, f"NVIDIA does not support going back from {before} to {after}.")
    elif skipped := [each for key, each in series.items() if numbers(before)[:2] < key < numbers(after)[:2]]:
        message = f"NVIDIA does not support an upgrade from {before} straight to {after}."
        yield warning("release-series-skipped", at, message, f"Go through {', then '.join(skipped)}.")


def _loads_peermem(config: Config) -> bool:
    drivers = [config["driver"], *(config["nvidiaDrivers"] or [])]
    return bool(config["driver.enabled"]) and any(get(driver, "rdma.enabled") for driver in drivers)


def both_drivers_risks(old: Config, new: Config, gpu_causes: list[str]) -> Iterator[Risk]:
    """`gpu_causes` are the settings that restart a GPU driver. Neither operator waits for the other's upgrade."""
    if not gpu_causes or not _loads_peermem(new):
        return
    before = _drivers(old)
    for owner, driver in _drivers(new).items():
        if owner in before and (causes := restart_causes(old, new, before[owner], driver)):
            message = (
                "The NIC driver and the GPU driver both change, and nothing makes the NIC driver go first."
                " A node may build nvidia-peermem against the old NIC driver, and then lose GPUDirect."
            )
            fix = (
                "Make two updates: the NIC driver, and once all its pods are new, the GPU driver."
                " Where one setting changes both, restart each GPU driver pod afterwards."
            )
            evidence = [owner, list(causes.values()), gpu_causes]
            risk = hazard("both-drivers-change", next(iter(causes)), message, evidence, fix)
            yield risk.on([_nodes(before[owner].policy), _nodes(driver.policy)])


def _sriov_risks(old: Config, new: Config) -> Iterator[Risk]:
    """Source: doc/ in github.com/k8snetworkplumbingwg/sriov-network-operator."""
    before, after = (config["networkOperator.sriov"] or {} for config in (old, new))
    olds, news = _node_policies(before), _node_policies(after)
    for name in olds | news:
        sides = [side[name] for side in (olds, news) if name in side]
        if differs(olds.get(name), news.get(name)) is not False:
            message = f"The SR-IOV operator may drain and reboot the nodes of `{name}` to reconfigure their NICs."
            risk = hazard("sriov-drains", (*ROOT, "sriov", "nodePolicies"), message, [name, sides], evicts=None)
            yield risk.on(NodeSet.labelled(side["nodeSelector"]) for side in sides)
    settings = [_node_settings(side) for side in (before, after)]
    has_modes = any(side["poolConfigs"] for side in settings)
    if (has_modes or olds.keys() & news.keys()) and differs(*settings) is not False:
        message = "The SR-IOV operator may drain and reboot nodes, since the way that it configures them changes."
        yield hazard("sriov-drains", (*ROOT, "sriov"), message, settings, evicts=None).on([NodeSet()])


def _node_policies(sriov: Tree) -> dict[str, Tree]:
    """By name, with the default that the API server fills in."""
    return {each["name"]: {"deviceType": "netdevice", **each} for each in sriov.get("nodePolicies", [])}


def _node_settings(sriov: Tree) -> Tree:
    modes = [pick(pool, ("nodeSelector", "rdmaMode")) for pool in sriov.get("poolConfigs", []) if "rdmaMode" in pool]
    keys = ("configurationMode", "configDaemonNodeSelectors", "disablePlugins", "featureGates")
    return {"poolConfigs": modes, **pick(sriov, keys)}


def _removal_risks(old: Config, new: Config) -> Iterator[Risk]:
    had_ipam, has_ipam = (any("nvIpam" in each.spec for each in policies_in_effect(config)) for config in (old, new))
    if had_ipam and not has_ipam:
        message = "The operator deletes nv-ipam's CRDs, and with them every address pool, yours or not."
        yield hazard("address-pools-deleted", (*ROOT, "nvIpam"), message, None)
    if gone := sorted(offered_resources(old) - offered_resources(new)):
        message = f"Nodes stop advertising {', '.join(gone)}. Running pods go on, and new ones that ask stay pending."
        yield warning("nic-resource-removed", ROOT, message)
    for key in NETWORK_LISTS:
        names = [{item["name"] for item in config[*ROOT, *key] or []} for config in (old, new)]
        if gone := sorted(names[0] - names[1]):
            yield warning("network-removed", (*ROOT, *key), f"New pods that join {', '.join(gone)} will not start.")


def offered_resources(config: Config) -> set[str]:
    names = {name for policy in policies_in_effect(config) for name in policy_resources(policy)}
    return names | set(virtual_function_resources(config["networkOperator"] or {}))
