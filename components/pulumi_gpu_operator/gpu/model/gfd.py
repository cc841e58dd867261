"""GPU Feature Discovery."""

from typing import ClassVar

from pulumi_gpu_operator.gpu import behaviours

from .device_plugin import follows_plugin_config
from .operand import NodeOperand
from .template import Site, Template, daemon_set


class Gfd(NodeOperand):
    """Labels nodes with the model, memory and MIG support of their GPUs."""

    key: ClassVar[str] = "gfd"

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        pod = daemon_set(site, "gpu-feature-discovery", "gpu-feature-discovery")
        pod.main("gpu-feature-discovery", cls.key, "validator")
        if site.release.has(behaviours.GFD_IMEX_INIT):
            pod.runs("gpu-feature-discovery-imex-init", cls.key)
            pod.sees_driver()
        follows_plugin_config(pod)
        return [pod]
