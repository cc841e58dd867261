"""Groups of alike GPU nodes."""

from typing import Annotated, Any, Literal, TypeAlias

from annotated_types import Ge, Le, MinLen
from pydantic import BeforeValidator

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import (
    LABEL_KEY,
    LABEL_VALUE,
    Count,
    Labels,
    Name,
    ShortName,
    Syntax,
)

from .fabric import Fabric
from .sharing import MOST_GPUS, AnySharing

Taint: TypeAlias = Annotated[
    str,
    Syntax(f"{LABEL_KEY}(=({LABEL_VALUE})?)?:(NoSchedule|PreferNoSchedule|NoExecute)", "like sku=gpu:NoSchedule"),
]
GpuName: TypeAlias = Annotated[
    str,
    Syntax(r"[A-Za-z0-9][-A-Za-z0-9_. ]*", "a GPU's name, such as A100-40GB or NVIDIA H100 80GB HBM3"),
]
ShapeName: TypeAlias = Annotated[str, Syntax(r"[A-Za-z0-9][-A-Za-z0-9_.]*", "a machine shape such as g6.xlarge")]
Kernel: TypeAlias = Annotated[
    str, Syntax(r"[0-9][-A-Za-z0-9_.+~]*", "a kernel release as `uname -r` prints it, such as 6.8.0-51-generic")
]
NodeOs: TypeAlias = Annotated[
    str, Syntax(r"[a-z][-a-z]*(v?\d[\w.]*)?", "the ID and VERSION_ID of os-release, such as ubuntu24.04 or rocky9.5")
]
VgpuType: TypeAlias = Annotated[
    str, Syntax(r"[A-Z0-9][A-Za-z0-9-]*-\d+[A-Z]+", "a vGPU type such as A10-4Q or A100-1-5C")
]


def _on_as_text(value: Any) -> Any:
    # YAML reads a bare `on` as true.
    return "on" if value is True else value


CcMode: TypeAlias = Annotated[Literal["on", "devtools", "ppcie"], BeforeValidator(_on_as_text)]


class BasePool(Model):
    """What every product may read of a pool."""

    name: ShortName
    """Names the pool in node labels and in the objects made for it."""
    gpu: GpuName | None = None
    """The GPU model, such as L4 or A100-40GB."""
    shape: ShapeName | None = None
    """A cloud's machine shape, which gives the GPU model and count."""
    gpus_per_node: Annotated[int, Ge(1), Le(MOST_GPUS)] | None = None
    """How many GPUs each node has."""
    nodes: Count | None = None
    """How many nodes there are."""
    os: NodeOs | None = None
    """The nodes' operating system, such as ubuntu24.04."""
    kernel: Kernel | None = None
    """The nodes' kernel as `uname -r` prints it. A precompiled driver's tag includes it."""
    taints: list[Taint] | None = None
    """The nodes' taints, each as key=value:Effect."""
    labels: Labels | None = None
    """More labels for the nodes."""
    node_selector: Labels | None = None
    """Labels that the nodes already have, to find them by in place of the label gpuop/pool."""
    node_names: list[Name] | None = None
    """Existing nodes, which are then given the pool's labels."""
    sharing: AnySharing | None = None
    fabric: Fabric | None = None
    workload: Literal["container", "vm-passthrough", "vm-vgpu", "kata", "confidential"] | None = None
    """What uses the GPUs: containers, KubeVirt machines with whole GPUs or vGPUs, or Kata, plain or confidential."""
    vgpu_types: Annotated[dict[VgpuType, Annotated[int, Ge(1)]], MinLen(1)] | None = None
    """How many vGPUs of each type a GPU is split into. Implies the workload vm-vgpu."""
    cc_mode: CcMode | None = None
    """The mode of confidential computing, `on` by default. Implies the workload confidential."""


class Infrastructure(Model):
    """The system nodes that run the operators and NFD's master."""

    node_selector: Labels | None = None
    """Labels of those nodes."""
    taints: list[Taint] | None = None
    """Their taints, each as key=value:Effect."""
