"""Which resources of a stack belong to the same cluster."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from pulumi_gpu_operator.formats.read.installs.objects import NETWORK_KINDS, READERS_BY_KIND

from .node_pools import ADDON, cluster_property
from .resource import OURS, Resource

WORKLOADS = {"Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob"}
_KINDS = {"Release", "Namespace", "ConfigMap", "ResourceQuota", "RuntimeClass", "Subscription", "NodePool", *WORKLOADS}
_KINDS |= {"ClusterPolicy", "GPUCluster", "NVIDIADriver", "OCIRepository", *READERS_BY_KIND, *NETWORK_KINDS}
_PROVIDER = "pulumi:providers:kubernetes"
_CLOUD_CLUSTERS = {
    "oci:containerengine/cluster:cluster",
    "aws:eks/cluster:cluster",
    "gcp:container/cluster:cluster",
    "azure:containerservice/kubernetescluster:kubernetescluster",
    "azure-native:containerservice:managedcluster",
}


@dataclass
class Cluster:
    names: list[str]
    """Of its Kubernetes providers and of the cloud's cluster."""
    resources: list[Resource]
    is_whole: bool = True
    """False while more of its resources may come."""
    owners: dict[str, str] = field(default_factory=dict)
    """For each resource inside a component of ours that has a summary, the URN of that component."""


def matters(resource: Resource) -> bool:
    """Whether a resource of its type can bear on a finding."""
    token = resource.type
    return resource.kind in _KINDS or token.startswith((OURS, _PROVIDER)) or cluster_property(token) is not None


def provider_key(urn: str) -> str:
    """Default providers of different versions all use the stack's one kubeconfig."""
    name = urn.split("::", 3)[-1]
    return "default" if name == "default" or name.startswith("default_") else urn


def clusters_in(resources: list[Resource]) -> list[Cluster]:
    by_urn = {resource.urn: resource for resource in resources}
    objects: dict[str, list[Resource]] = defaultdict(list)
    clouds: dict[str, list[Resource]] = defaultdict(list)
    for resource in sorted(filter(matters, resources), key=lambda resource: resource.urn):
        if resource.kind:
            objects[provider_key(resource.provider)].append(resource)
        elif key := cluster_property(resource.type):
            clouds[_cloud_cluster(resource, key, by_urn)].append(resource)

    # A cloud's cluster goes with each provider that is made from it, and alone where there is none.
    links = {key: _made_from(by_urn.get(members[0].provider), clouds, by_urn) for key, members in objects.items()}
    if len(objects) == len(clouds) == 1 and not _has_other_cluster(by_urn, clouds):
        links = dict.fromkeys(objects, next(iter(clouds)))
    groups: dict[str, Cluster] = {key: Cluster([_name(key, by_urn)], [*members]) for key, members in clouds.items()}
    for key, members in objects.items():
        cluster = groups.setdefault(links[key] or key, Cluster([], []))
        cluster.names.append(_name(key, by_urn))
        cluster.resources += members
    for cluster in groups.values():
        _add_components(cluster, by_urn)
    return list(groups.values())


def _name(key: str, by_urn: dict[str, Resource]) -> str:
    return by_urn[key].name if key in by_urn else key


def _is_cloud_cluster(resource: Resource) -> bool:
    return resource.type.lower() in _CLOUD_CLUSTERS


def _has_other_cluster(by_urn: dict[str, Resource], clouds: dict[str, list[Resource]]) -> bool:
    return any(_is_cloud_cluster(r) and r.urn not in clouds for r in by_urn.values())


def _cloud_cluster(resource: Resource, key: str, by_urn: dict[str, Resource]) -> str:
    """The URN of the resource that the cluster's id comes from, or else the id."""
    dependencies = resource.property_dependencies
    urns: list[str] = sorted(dependencies[key].urns) if key in dependencies else []
    for urn in urns:
        if urn in by_urn and _is_cloud_cluster(by_urn[urn]):
            return urn
    cluster_id = resource.properties.get(key)
    if isinstance(cluster_id, str):
        return cluster_id
    return urns[0] if urns else resource.urn


def _made_from(provider: Resource | None, clouds: dict[str, list[Resource]], by_urn: dict[str, Resource]) -> str | None:
    """The cloud cluster that is nearest among a provider's dependencies, or else the one that its settings name."""
    if provider is None:
        return None
    seen = level = set(provider.dependencies)
    while level:
        found = [urn for urn in level if urn in clouds]
        if found or any(urn in by_urn and _is_cloud_cluster(by_urn[urn]) for urn in level):
            return found[0] if len(found) == 1 else None
        level = {urn for nearer in level if nearer in by_urn for urn in by_urn[nearer].dependencies} - seen
        seen = seen | level
    words = set(_words(provider))
    named = [key for key in clouds if key in words]
    return named[0] if len(named) == 1 else None


def _words(provider: Resource) -> Iterator[str]:
    """A kubeconfig with several clusters names them all, so it counts only where no context is chosen."""
    chosen = [text for key in ("context", "cluster") if (text := provider.source.text(key))]
    for text in chosen or [provider.source.text("kubeconfig") or ""]:
        yield from text.translate(str.maketrans('"/,_', "    ")).split()


def _add_components(cluster: Cluster, by_urn: dict[str, Resource]) -> None:
    """A component has no provider, so it is where its children are."""
    for resource in cluster.resources:
        above = by_urn.get(resource.parent) if resource.is_inside(OURS) else None
        while above and not (above.type.startswith(OURS) and "summary" in above.encoded.fields):
            above = by_urn.get(above.parent)
        if above and (resource.kind or resource.type.lower() == ADDON):
            cluster.owners[resource.urn] = above.urn
    cluster.resources += [by_urn[urn] for urn in sorted(set(cluster.owners.values()))]
