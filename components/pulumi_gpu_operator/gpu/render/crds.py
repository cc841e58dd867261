"""CustomResourceDefinitions, generated from the model for one release."""

from functools import cache
from typing import Any

from pydantic import BaseModel

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.crd_changes import with_changes
from pulumi_gpu_operator.core.kubernetes.crds import crd
from pulumi_gpu_operator.core.model.field_metadata import cel
from pulumi_gpu_operator.core.model.fields import Shape, describe
from pulumi_gpu_operator.core.model.openapi import schema
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.model.compute_domain import ComputeDomainClique, ComputeDomainSpec, ComputeDomainStatus
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs
from pulumi_gpu_operator.gpu.model.policy import ClusterPolicySpec, GpuClusterSpec
from pulumi_gpu_operator.gpu.model.status import ClusterPolicyStatus, GpuClusterStatus, NvidiaDriverStatus

_STATE = {"name": "Status", "type": "string", "jsonPath": ".status.state"}
_DEFAULT = {"name": "Default", "type": "boolean", "jsonPath": ".spec.default"}
_AGE = {"name": "Age", "type": "string", "jsonPath": ".metadata.creationTimestamp"}
_FALLBACK_HAS_NO_SELECTOR = cel(
    "has(self.default) && self.default ? !has(self.nodeSelector) || size(self.nodeSelector) == 0 : true",
    "the default NVIDIADriver cannot have a nodeSelector",
    since="26.7",
)


def needed_crds(config: Config) -> list[Tree]:
    return crds_of(config.release)


def crds_of(release: Release) -> list[Tree]:
    generated = _generated(release.version)
    changes = {name: change for name, change in release.crd_changes.items() if not name.endswith(".nfd.k8s-sigs.io")}
    return with_changes(generated, changes) if changes else generated


@cache
def _generated(version: str) -> list[Tree]:
    return operator_crds(Release(version, defaults={}, permissions={}))


def operator_crds(release: Release) -> list[Tree]:
    def part(model: type[BaseModel], *metadata: Any) -> Tree:
        return {"description": describe(model), **schema(Shape("object", model, metadata=metadata), release)}

    crds = [
        crd(
            "clusterpolicies.nvidia.com/v1",
            "ClusterPolicy",
            {"spec": part(ClusterPolicySpec), "status": part(ClusterPolicyStatus)},
            columns=[_STATE, _AGE],
        ),
        crd(
            "nvidiadrivers.nvidia.com/v1alpha1",
            "NVIDIADriver",
            {"spec": part(NvidiaDriverArgs, _FALLBACK_HAS_NO_SELECTOR), "status": part(NvidiaDriverStatus)},
            columns=[_STATE, _DEFAULT, _AGE] if release.has(behaviours.FALLBACK_DRIVER) else [_STATE, _AGE],
            short_names=["nvd", "nvdriver", "nvdrivers"],
        ),
    ]
    if not release.has(behaviours.GPU_CLUSTER):
        return crds
    immutable = cel("self == oldSelf", "cannot change: create another ComputeDomain")
    return [
        *crds,
        crd(
            "gpuclusters.nvidia.com/v1alpha1",
            "GPUCluster",
            {"spec": part(GpuClusterSpec), "status": part(GpuClusterStatus)},
            columns=[_STATE, {**_AGE, "type": "date"}],
            short_names=["gc"],
            keywords=cel("self.metadata.name == 'gpu-cluster'", "the name must be gpu-cluster").keywords,
        ),
        crd(
            "computedomains.resource.nvidia.com/v1beta1",
            "ComputeDomain",
            {"spec": part(ComputeDomainSpec, immutable), "status": part(ComputeDomainStatus)},
            scope="Namespaced",
        ),
        crd(
            "computedomaincliques.resource.nvidia.com/v1beta1",
            "ComputeDomainClique",
            part(ComputeDomainClique)["properties"],
            scope="Namespaced",
        ),
    ]
