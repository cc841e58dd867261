"""Node Feature Discovery's CRDs. Those that only its daemons write have an open schema."""

from functools import cache

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.crd_changes import with_changes
from pulumi_gpu_operator.core.kubernetes.crds import crd
from pulumi_gpu_operator.core.model.openapi import object_schema
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, merge
from pulumi_gpu_operator.nfd.model.custom_resources import (
    NodeFeatureGroupSpec,
    NodeFeatureGroupStatus,
    NodeFeatureRuleSpec,
)

NFD_API = "nfd.k8s-sigs.io/v1alpha1"
_OPEN = {"x-kubernetes-preserve-unknown-fields": True}


def needed_crds(config: Config) -> list[Tree]:
    if not config["nfd.enabled"]:
        return []
    generated = _generated(config.release.version)
    changes = {name: each for name, each in config.release.crd_changes.items() if name.endswith(".nfd.k8s-sigs.io")}
    return with_changes(generated, changes) if changes else generated


@cache
def _generated(version: str) -> list[Tree]:
    return nfd_crds(Release(version, defaults={}, permissions={}))


def nfd_crds(release: Release) -> list[Tree]:
    group = {
        "spec": object_schema(NodeFeatureGroupSpec, release),
        "status": object_schema(NodeFeatureGroupStatus, release),
    }
    kinds: list[tuple[str, str, list[str], Tree]] = [
        ("NodeFeature", "Namespaced", [], {"spec": {"type": "object", **_OPEN}}),
        ("NodeFeatureGroup", "Namespaced", ["nfg"], group),
        ("NodeFeatureRule", "Cluster", ["nfr"], {"spec": object_schema(NodeFeatureRuleSpec, release)}),
    ]
    return [
        crd(f"{kind.lower()}s.{NFD_API}", kind, parts, scope=scope, short_names=short, keywords={"required": ["spec"]})
        for kind, scope, short, parts in kinds
    ]


def topology_crd() -> Tree:
    name = "noderesourcetopologies.topology.node.k8s.io/v1alpha2"
    topology = crd(name, "NodeResourceTopology", {}, short_names=["node-res-topo"], keywords=_OPEN)
    versions = topology["spec"]["versions"]
    versions.insert(0, merge(versions[0], {"name": "v1alpha1", "storage": False}))
    # The API server refuses a group under k8s.io without this.
    approval = {"api-approved.kubernetes.io": "https://github.com/kubernetes/enhancements/pull/1870"}
    return merge(topology, {"metadata": {"annotations": approval}})
