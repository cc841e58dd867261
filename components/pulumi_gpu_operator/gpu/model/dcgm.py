"""The Data Center GPU Manager's host engine."""

from typing import Annotated, ClassVar

from pulumi_gpu_operator.core.model.field_metadata import Until
from pulumi_gpu_operator.core.model.scalars import Int32
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, get

from .operand import NodeOperand
from .template import Site, Template, daemon_set, gpu_cluster_template


class Monitor(NodeOperand):
    """An operand that a GPUCluster deploys as well as a ClusterPolicy."""

    @classmethod
    def deployed(cls, values: Tree, release: Release) -> bool:
        return values["policyKind"] != "none" and bool(get(values, (cls.key, "enabled")))

    @classmethod
    def template(cls, site: Site, name: str, container: str) -> Template:
        """The template that DCGM and its exporter both start from. A GPUCluster's pods get GPUs through a claim."""
        label = name.removeprefix("nvidia-")
        if site.values["policyKind"] == "GPUCluster":
            pod = gpu_cluster_template(site, f"{name}-dra", f"{label}-dra")
            pod.main(pod.name if container == name else container, cls.key)
            return pod
        pod = daemon_set(site, name, label)
        pod.validates("toolkit")
        pod.main(container, cls.key, "validator")
        pod.gets_gpus()
        return pod


class Dcgm(Monitor):
    """DCGM in pods of its own, for other clients to share. When off, the exporter runs DCGM inside itself."""

    key: ClassVar[str] = "dcgm"

    host_port: Annotated[Int32 | None, Until(None)] = None
    """Once the port on the node."""

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        return [cls.template(site, "nvidia-dcgm", "nvidia-dcgm-ctr")]
