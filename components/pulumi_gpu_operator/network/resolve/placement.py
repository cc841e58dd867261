"""Tolerations for the pools' taints, and a place for the controllers."""

from collections.abc import Iterable

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.tolerations import tolerating
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.fabric import nvidia_fabric_pools
from pulumi_gpu_operator.fleet.pools import GPU_TOLERATION, labels_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.network.sections import policies

_SRIOV_LABEL = {"gpuop/sriov": "true"}


def apply_placement(config: Config) -> None:
    network = config.values["networkOperator"]
    _place_controllers(config, network)
    # A new toleration drains every node, so a pool without a fabric adds none.
    pools = nvidia_fabric_pools(config.values) or config.values.get("pools", [])
    for policy in policies(network):
        if any(policy.components()):
            selector = policy.spec.get("nodeSelector", {})
            reached = [pool for pool in pools if may_select(selector, labels_of(pool))]
            _tolerate(policy.spec, "tolerations", [taint for pool in reached for taint in pool["taints"]])
    sriov = network.get("sriov", {})
    named = [pool for pool in config.values.get("pools", []) if pool["name"] in sriov.get("pools", [])]
    if config.gave("networkOperator.sriov.configDaemonNodeSelectors"):
        return
    if named:
        sriov.setdefault("configDaemonNodeSelectors", {}).update(label_alike(named, _SRIOV_LABEL))


def may_select(selector: Tree, pool_labels: Tree) -> bool:
    """False only where the pool is known to differ. Its nodes may have labels that nobody declared, but not ours."""
    for key, wanted in selector.items():
        value = pool_labels.get(key)
        if value is None and key.startswith(labels.POOL.removesuffix("pool")):
            return False
        if isinstance(value, str) and isinstance(wanted, str) and value != wanted:
            return False
    return True


def label_alike(pools: list[ResolvedPool], label: Tree) -> Tree:
    """One selector for all the pools: a lone pool's own, or a label that each is given."""
    if len(pools) == 1 and pools[0].get("nodeSelector"):
        return dict(pools[0]["nodeSelector"])
    for pool in pools:
        pool["labels"].update(label)
    return dict(label)


def affinity_for(selectors: Iterable[Tree]) -> Tree:
    """The node affinity for nodes that match any of the selectors."""
    terms = [
        {"matchExpressions": [{"key": key, "operator": "In", "values": [selector[key]]} for key in sorted(selector)]}
        for selector in selectors
    ]
    return {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}


def _place_controllers(config: Config, network: Tree) -> None:
    selector, taints = config["infrastructure.nodeSelector"], config["infrastructure.taints"] or []
    for key in ("operator", "sriov"):
        if key in network:
            _tolerate(network[key], "tolerations", taints, built_in=[])
            if selector:
                network[key]["nodeSelector"] = selector | network[key].get("nodeSelector", {})
    if any(key in network for key in ("nvIpam", "ibKubernetes", "nicConfigurationOperator")):
        _tolerate(network, "deploymentTolerations", taints)
        if selector:
            config.derive("networkOperator.deploymentNodeAffinity", affinity_for([selector]))


def _tolerate(section: Tree, key: str, taints: list[str], built_in: Iterable[Tree] = (GPU_TOLERATION,)) -> None:
    """Adds what the taints need beyond the tolerations that the operator itself appends."""
    own = section.get(key, [])
    in_effect = [*built_in, *own]
    if added := tolerating(in_effect, taints)[len(in_effect) :]:
        section[key] = own + added
