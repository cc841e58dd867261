"""The Kata manager."""

from typing import Annotated, ClassVar

from pulumi_gpu_operator.core.comparison import without_blanks
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import Crd
from pulumi_gpu_operator.core.model.scalars import HostPath, Labels, Name, Reference, Text
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.gpu import behaviours

from .operand import SandboxOperand
from .template import Site, Template, daemon_set
from .toolkit import configures_runtime

_ARTIFACTS_DIR = "/opt/nvidia-gpu-operator/artifacts/runtimeclasses"


class KataArtifacts(Model):
    """The guest kernel and image of a runtime class, as an OCI artifact."""

    url: Text
    """The reference of the artifact."""
    pull_secret: Reference | None = None
    """A Secret that gives access to its registry."""


class KataRuntimeClass(Model):
    """A runtime class for Kata pods."""

    name: Name
    """The name that pods give in runtimeClassName."""
    artifacts: KataArtifacts
    node_selector: Labels | None = None
    """The nodes that support it."""


class KataConfig(Model):
    """The runtime classes to set up."""

    artifacts_dir: Annotated[HostPath | None, Crd(default=_ARTIFACTS_DIR)] = None
    """Where on the node their artifacts are stored."""
    runtime_classes: list[KataRuntimeClass] | None = None
    """One entry for each class."""


class KataManager(SandboxOperand):
    """Installs Kata runtime classes. Deprecated in v26.3 in favour of kata-deploy, and never deployed from v26.7."""

    key: ClassVar[str] = "kataManager"

    config: KataConfig | None = None

    @classmethod
    def deployed(cls, values: Tree, release: Release) -> bool:
        return super().deployed(values, release) and release.has(behaviours.KATA_MANAGER)

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        pod = daemon_set(site, "nvidia-kata-manager", "kata-manager")
        pod.main("nvidia-kata-manager", cls.key)
        pod.reads("kataManager.config.artifactsDir", fallback=_ARTIFACTS_DIR)
        pod.reads("kataManager.config.runtimeClasses", compared_as=without_blanks)
        pod.reads("hostPaths.rootFS", "cdi.nriPluginEnabled")
        configures_runtime(pod)
        return [pod]
