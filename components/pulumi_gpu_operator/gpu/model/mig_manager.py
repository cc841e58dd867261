"""The MIG manager."""

from typing import Annotated, ClassVar, Literal

from pulumi_gpu_operator.core.model.field_metadata import Crd
from pulumi_gpu_operator.core.model.scalars import Reference
from pulumi_gpu_operator.gpu import behaviours

from .operand import Content, NodeOperand, ParsedFiles
from .template import Site, Template, daemon_set


class MigManagerConfig(ParsedFiles):
    """MIG layouts, in `config.yaml`, in place of the built-in ones. The label nvidia.com/mig.config picks one."""

    name: Annotated[Reference | None, Crd(default="default-mig-parted-config", until="25.10")] = None
    default: Annotated[Literal["all-disabled", ""] | None, Crd(default="all-disabled")] = None
    """The layout for nodes without that label. Empty leaves their GPUs as they are."""


class MigManager(NodeOperand):
    """Partitions GPUs into MIG instances. It runs only on nodes whose GPUs support MIG."""

    key: ClassVar[str] = "migManager"
    contents: ClassVar[tuple[Content, ...]] = (
        Content("mig-layouts", "config.name", "config.data", hashed=True),
        Content("mig-clients", "gpuClientsConfig.name", "gpuClientsConfig.data", hashed=True),
    )

    config: MigManagerConfig | None = None
    gpu_clients_config: ParsedFiles | None = None
    """Host services to stop while a layout changes, in `clients.yaml`."""

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        pod = daemon_set(site, "nvidia-mig-manager", "mig-manager")
        pod.validates("toolkit")
        pod.main("nvidia-mig-manager", cls.key, "validator")
        pod.gets_gpus()
        pod.sees_driver()
        pod.uses_cdi_hook()
        built_in = "" if site.release.has(behaviours.MIG_LAYOUTS_GENERATED) else "default-mig-parted-config"
        pod.reads("migManager.config.name", fallback=built_in)
        pod.reads("migManager.gpuClientsConfig.name", fallback="default-gpu-clients")
        return [pod]
