"""The gates of what a cloud's API makes, which must find the Kubernetes cluster to look for GPU jobs in."""

from functools import partial
from typing import Any

import pulumi

from pulumi_gpu_operator.clouds.resolve import oke_cluster_id
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import pick
from pulumi_gpu_operator.fleet.clouds import cloud_of
from pulumi_gpu_operator.fleet.pools import selector_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.resources.gate import Gates, access_of, cluster_is_chosen
from pulumi_gpu_operator.resources.provider import ProviderCluster
from pulumi_gpu_operator.resources.pulumi_internals import mocked

from .sdk import sdk

# No kubeconfig at all would mean the current context.
_NAMES_NO_CLUSTER = "{}"


def cloud_access(component: pulumi.Resource, oke_cluster: Any, *, needed: bool) -> Any:
    """The cluster that the user has chosen, or else the OKE cluster with that OCID, or else the current context."""
    if mocked() or not needed:
        return None
    if oke_cluster is None or cluster_is_chosen(component):
        return access_of(ProviderCluster(component))
    return {"kubeconfig": pulumi.Output.from_input(oke_cluster).apply(partial(_oke_kubeconfig, component))}


def _oke_kubeconfig(component: pulumi.Resource, cluster_id: str) -> str:
    """Managing add-ons and pools needs no right to the kubeconfig, so its lack stops only their deletion."""
    engine = sdk("oke").containerengine
    try:
        found = engine.get_cluster_kube_config(cluster_id=cluster_id, opts=pulumi.InvokeOptions(parent=component))
    except Exception as error:
        message = f"OCI gave no kubeconfig, so a deletion cannot look for GPU jobs and must be forced. {error}"
        pulumi.log.warn(message, component)
        return _NAMES_NO_CLUSTER
    return found.content or _NAMES_NO_CLUSTER


class PoolGate:
    """Protects the jobs on the nodes of cloud pools."""

    def __init__(
        self, component: pulumi.Resource, config: Config, pools: list[ResolvedPool], *, with_operator: bool = False
    ) -> None:
        """`with_operator` says that the operator is installed with the same provider, which vouches for its cluster."""
        self._pools = pools
        self._protects_jobs = config["guard.enabled"] is not False
        oke_cluster = oke_cluster_id(config, pools[0]) if cloud_of(pools[0]) == "oke" else None
        self._cluster_is_named = with_operator or oke_cluster is not None or cluster_is_chosen(component)
        access = cloud_access(component, oke_cluster, needed=self._protects_jobs)
        self._gates = Gates(component, access, [pools, oke_cluster, pick(config.values, ("platform", "cluster"))])
        self.anchor = self._gates.anchor

    def close(self, node_pools: list[pulumi.CustomResource]) -> pulumi.Resource:
        return self._gates.close(
            node_pools,
            node_pools,
            protects_jobs=self._protects_jobs,
            selectors=[selector_of(pool) for pool in self._pools],
            cluster_is_named=self._cluster_is_named,
        )
