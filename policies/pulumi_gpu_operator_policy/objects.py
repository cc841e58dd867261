"""A cluster's Kubernetes objects, as they will be once the stack's patches are applied."""

from collections.abc import Iterable
from dataclasses import replace

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.model.layers import layered
from pulumi_gpu_operator.formats.read.source import Source

from .clusters import WORKLOADS
from .resource import Resource

# A workload with none of these neither uses a GPU nor is part of the GPU stack.
_SIGNS = ("nvidia", "nfd-", "gpu-operator", "k8s-device-plugin", "prometheus-operator", "cert-manager")


def objects_of(resources: Iterable[Resource]) -> list[Source]:
    """An object's `file` is the URN of its resource, or of its last patch."""
    objects: dict[object, Source] = {}
    for resource in sorted(filter(_is_object, resources), key=lambda resource: resource.is_patch):
        source = Source({**resource.properties, "kind": resource.kind}, resource.urn)
        if source.tree.get("metadata") is UNKNOWN:
            source.tree["metadata"] = dict.fromkeys(("name", "namespace"), UNKNOWN)
        name = source.text("metadata.name")
        key = (resource.kind, source.text("metadata.namespace"), name) if name else resource.urn
        if resource.is_patch and (base := objects.get(key)):
            source = replace(source, tree=layered(base.tree, source.tree))
        elif resource.is_patch and resource.kind == "ConfigMap":
            # The rest of its files are someone else's.
            source.tree["data"] = UNKNOWN
        objects[resource.urn if key in objects and not resource.is_patch else key] = source
    return list(objects.values())


def _is_object(resource: Resource) -> bool:
    if resource.kind in WORKLOADS:
        return resource.mentions(*_SIGNS)
    return resource.kind not in ("", "Release")
