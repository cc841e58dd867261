"""The node status exporter."""

from typing import ClassVar

from .operand import NodeOperand
from .template import Site, Template, daemon_set, leftover_secrets


class NodeStatusExporter(NodeOperand):
    """Serves the results of validation on each node as Prometheus metrics, on port 8000."""

    key: ClassVar[str] = "nodeStatusExporter"

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        pod = daemon_set(site, "nvidia-node-status-exporter", "node-status-exporter")
        pod.main("nvidia-node-status-exporter", cls.key, *leftover_secrets(site))
        pod.reads("hostPaths.rootFS")
        return [pod]
