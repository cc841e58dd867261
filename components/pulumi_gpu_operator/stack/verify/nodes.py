"""What the tests need to know of a node."""

from dataclasses import dataclass, field

from pulumi_gpu_operator.core.kubernetes.taints import NodeTaint, untolerated
from pulumi_gpu_operator.core.kubernetes.units import quantity
from pulumi_gpu_operator.core.tree import Tree, get

BUSY = "a GPU job is running there"


@dataclass(frozen=True)
class Candidate:
    name: str
    labels: dict[str, str] = field(default_factory=dict)
    resources: dict[str, int] = field(default_factory=dict)
    """The devices that it advertises as healthy."""
    taints: tuple[str, ...] = ()
    is_ready: bool = True
    is_cordoned: bool = False
    is_busy: bool = False

    @classmethod
    def of(cls, node: Tree, *, is_busy: bool) -> "Candidate":
        amounts = get(node, "status.allocatable", {})
        conditions = {each["type"]: each["status"] for each in get(node, "status.conditions", [])}
        taints = (
            NodeTaint(each["key"], each.get("value", ""), each["effect"]) for each in get(node, "spec.taints", [])
        )
        return cls(
            node["metadata"]["name"],
            get(node, "metadata.labels", {}),
            {name: int(quantity(amount)) for name, amount in amounts.items() if "/" in name},
            tuple(map(str, taints)),
            conditions.get("Ready") == "True",
            bool(get(node, "spec.unschedulable")),
            is_busy,
        )

    def obstacle(self, tolerations: list[Tree]) -> str:
        """Why no test can run here now, or nothing."""
        if not self.is_ready:
            return "the node is not ready"
        if self.is_busy:
            return BUSY
        if self.is_cordoned:
            return "the node is cordoned"
        if taints := untolerated(self.taints, tolerations):
            return f"the node has the taint {taints[0]}, which its pool does not declare"
        return ""

    @property
    def is_shared(self) -> bool:
        """Whether GPU Feature Discovery says that its nvidia.com/gpu is a share or a MIG instance."""
        strategy = self.labels.get("nvidia.com/gpu.sharing-strategy", "none")
        return strategy != "none" or "-MIG-" in self.product or self.product.endswith("-SHARED")

    @property
    def product(self) -> str:
        return self.labels.get("nvidia.com/gpu.product", "")
