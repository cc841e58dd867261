"""The pods in a Pulumi stack that ask for GPUs. Only a policy pack sees them, so elsewhere these find nothing."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN, NotKnown, known
from pulumi_gpu_operator.core.kubernetes.taints import untolerated
from pulumi_gpu_operator.core.kubernetes.units import quantity
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path, Tree, get
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.predict import node_setup
from pulumi_gpu_operator.gpu.predict.capacity import capacities
from pulumi_gpu_operator.gpu.resolve.sharing import GPU_RESOURCE

from .neighbours import inside, may_select, pod_path, runtime_class, tolerations_of
from .sources import docs

# The device plugin's names. The Network Operator and the sandbox plugin have others under the same prefix.
_PLUGIN_RESOURCE = re.compile(r"nvidia\.com/(gpu|mig-.+?)(\.shared)?")


class Request(NamedTuple):
    at: Path
    resource: str
    amount: Any
    pod_at: Path
    pod: Tree


def _pods(config: Config) -> Iterator[tuple[Path, Tree]]:
    for index, item in enumerate(config.neighbours or ()):
        if (at := pod_path(item)) and isinstance(pod := get(item, at), dict):
            yield ("neighbours", index, *at), pod


def _requests(config: Config) -> Iterator[Request]:
    """The pods' known requests for GPUs. Raises NotKnown after the last of them if there may be more."""
    complete = True
    for pod_at, pod in _pods(config):
        for container_at in _container_paths(pod):
            # Kubernetes requires a limit for an extended resource.
            path = (*container_at, "resources", "limits")
            try:
                limits = inside(pod, *path)
            except NotKnown:
                complete = False
                continue
            if not isinstance(limits, dict):
                continue
            for name, amount in limits.items():
                if _PLUGIN_RESOURCE.fullmatch(name) and (amount is UNKNOWN or str(amount) != "0"):
                    yield Request((*pod_at, *path, name), name, amount, pod_at, pod)
    if not complete:
        raise NotKnown("a container's `resources`")


def _container_paths(pod: Tree) -> list[Path]:
    keys = [key for key in ("initContainers", "containers") if isinstance(pod.get(key), list)]
    return [(key, index) for key in keys for index in range(len(pod[key]))]


def _offers(config: Config) -> list[tuple[ResolvedPool, set[str]]]:
    """Each pool with the names of the resources that it will advertise."""
    pools, found = config.fact("pools"), capacities(config)
    if unknown := next((name for name, capacity in found.items() if capacity.unknown), None):
        raise NotKnown(f"what pool `{unknown}` advertises")
    return [(pool, set(found[pool["name"]].resources)) for pool in pools]


def _served(config: Config) -> Iterator[tuple[Request, list[ResolvedPool], set[str]]]:
    """Each request, with the pools that advertise its resource, and the resources of all pools."""
    offers: list[tuple[ResolvedPool, set[str]]] = []
    if not config.neighbours or config["policyKind"] != "ClusterPolicy":
        return
    for request in _requests(config):
        offers = offers or _offers(config)
        every = {name for _, names in offers for name in names}
        yield request, [pool for pool, names in offers if request.resource in names], every


@rule("error", fix="Ask for a resource that a pool advertises: see `gpuop plan`.", source=docs("gpu-sharing"))
def gpu_resource_not_advertised(config: Config) -> Problems:
    """Each GPU resource that a pod in the stack asks for is one that a pool will advertise."""
    for request, pools, every in _served(config):
        if not pools:
            names = ", ".join(sorted(every)) or "none"
            yield Problem(
                request.at, f"No pool advertises this resource, so the pod stays pending. The pools have: {names}."
            )


@rule("warning", fix="Correct the pod's `nodeSelector` or `tolerations`.", source=docs("getting-started"))
def workload_fits_no_pool(config: Config) -> Problems:
    """A pod that asks for a GPU selects a pool that has it, and tolerates that pool's taints."""
    for request, offering, _ in _served(config):
        selected = _selected(request.pod, offering)
        if offering and not selected:
            message = f"No pool with {request.resource} has these labels, so the pod stays pending."
            yield Problem((*request.pod_at, "nodeSelector"), message)
        # The admission plugin ExtendedResourceToleration, which the clouds run, adds this one.
        tolerations = [*tolerations_of(request.pod), {"key": request.resource, "operator": "Exists"}]
        blocking = [untolerated(pool["taints"], tolerations) for pool in selected]
        if selected and all(blocking):
            message = f"The pod does not tolerate {blocking[0][0]}, so it stays pending."
            yield Problem((*request.pod_at, "tolerations"), message)


def _selected(pod: Tree, pools: list[ResolvedPool]) -> list[ResolvedPool]:
    selector = inside(pod, "nodeSelector")
    return [pool for pool in pools if not isinstance(selector, dict) or may_select(selector, pool)]


@rule("error", fix="Ask for fewer, or spread the work over several pods.", source=docs("getting-started"))
def gpu_request_exceeds_node(config: Config) -> Problems:
    """A pod asks for no more of a GPU resource than one node of a pool that it selects has."""
    by_pod: dict[tuple[Path, str], list[Request]] = {}
    offering: dict[str, list[ResolvedPool]] = {}
    for request, pools, _ in _served(config):
        by_pod.setdefault((request.pod_at, request.resource), []).append(request)
        offering[request.resource] = pools
    offers = capacities(config) if by_pod else {}
    for (_, resource), requests in by_pod.items():
        nodes = [offers[pool["name"]] for pool in _selected(requests[0].pod, offering[resource])]
        asked = _asked_at_once(requests)
        most = max((node.resources[resource] for node in nodes), default=asked)
        if asked <= most:
            continue
        if any(node.per_gpu for node in nodes):
            raise NotKnown("`pools[].gpusPerNode`", "Declare `gpusPerNode` or `shape` in `pools`.")
        message = f"The pod asks for {asked}, and no node that it selects has more than {most}, so it stays pending."
        yield Problem(requests[0].at, message)


def _asked_at_once(requests: list[Request]) -> int:
    """As the scheduler counts: containers and sidecars run together, and other init containers one by one."""
    running = peak = 0
    for request in requests:
        amount = int(quantity(known(request.amount)))
        container_at = request.at[len(request.pod_at) :][:2]
        peak = max(peak, running + amount)
        if container_at[0] == "containers" or inside(request.pod, *container_at, "restartPolicy") == "Always":
            running += amount
    return peak


@rule("error", fix="Ask for 1, which gives a share of one GPU.", source=docs("gpu-sharing"))
def several_shares_refused(config: Config) -> Problems:
    """A container asks for one share of a GPU under MPS or `failRequestsGreaterThanOne`."""
    for request, pools, _ in _served(config):
        is_limited = pools and all(_one_share_only(config, pool, request.resource) for pool in pools)
        if not is_limited:
            continue
        amount = str(known(request.amount))
        if amount.isdigit() and int(amount) > 1:
            yield Problem(request.at, "The device plugin refuses a request for more than one share, so the pod fails.")


def _one_share_only(config: Config, pool: ResolvedPool, resource: str) -> bool:
    file = node_setup.plugin_file(config, pool)
    way, settings = node_setup.replication(file)
    is_shared = resource.removesuffix(".shared") in node_setup.replicas(file)
    return is_shared and settings.get("failRequestsGreaterThanOne", way == "mps") is True


@rule("error", fix="Remove `runtimeClassName`: with NRI the default runtime serves GPUs.", source=docs("cdi"))
def runtime_class_gone_under_nri(config: Config) -> Problems:
    """With the NRI plugin on, no pod in the stack names the operator's RuntimeClass."""
    for at, pod in _pods(config):
        is_gone = (
            "runtimeClassName" in pod and config["cdi.nriPluginEnabled"] and config.release.has(behaviours.NRI_PLUGIN)
        )
        if is_gone and inside(pod, "runtimeClassName") == runtime_class(config):
            yield Problem((*at, "runtimeClassName"), "The operator deletes this RuntimeClass, so the pod is refused.")


@rule("error", fix="Remove `hostUsers`.", source=docs("cdi"))
def gpu_pod_in_user_namespace(config: Config) -> Problems:
    """No pod in the stack that asks for a GPU has a user namespace of its own."""
    for request in _requests(config):
        if inside(request.pod, "hostUsers") is False:
            yield Problem(
                (*request.pod_at, "hostUsers"), "A container with a GPU cannot be created in a user namespace."
            )


@rule("warning", fix="Use a ResourceClaim of the class gpu.nvidia.com.", source=docs("dra-intro-install"))
def extended_resource_under_dra(config: Config) -> Problems:
    """Under a GPUCluster, pods in the stack claim GPUs and do not ask for nvidia.com/gpu."""
    if not config.neighbours or config["policyKind"] != "GPUCluster":
        return
    for request in _requests(config):
        if request.resource == GPU_RESOURCE:
            yield Problem(request.at, "None of the operator's DeviceClasses maps this name, so the pod stays pending.")
