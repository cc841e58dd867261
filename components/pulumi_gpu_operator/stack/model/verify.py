"""Acceptance tests for the GPUs."""

from typing import Annotated

from annotated_types import Ge, Le, MinLen

from pulumi_gpu_operator.core.kubernetes.image import Image
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import PlainText, ShortName, Syntax

_SAMPLE = Syntax(r"[1-9]\d*|([1-9]\d?|100)%", "a count of at least 1, or a percentage from 1% to 100%", numeric=True)
_VARIABLE = Syntax(r"(NCCL|FI|UCX)_[A-Z0-9_]+", "a variable such as NCCL_IB_HCA")


class DcgmTest(Image):
    """DCGM's diagnostics, on all of a node's GPUs. The image is by default that of the section `dcgm`."""

    level: Annotated[int, Ge(1), Le(4)] | None = None
    """1 checks the software. 2, the default, adds memory and PCIe. 3 adds stress, and 4 a memory test of hours."""


class BandwidthFloors(Model):
    """The least bus bandwidth that passes, in GB/s."""

    within_node: Annotated[int, Ge(0)] | None = None
    """Among the GPUs of one node."""
    across_nodes: Annotated[int, Ge(0)] | None = None
    """Among the GPUs of two nodes, over the pool's fabric."""


class NcclTest(Image):
    """An NCCL all-reduce within each node, and across two where the pool has a fabric. The image has nccl-tests."""

    efa: Image | None = None
    """The image for pools on EFA, which needs AWS's libraries."""
    floors: dict[ShortName, BandwidthFloors] | None = None
    """By pool name, in place of the published floors."""
    env: dict[Annotated[str, _VARIABLE], PlainText] | None = None
    """Variables that NCCL needs on your fabric."""


class Verify(Model):
    """Acceptance tests that an update waits for. With nothing set, a CUDA program runs on two nodes of each pool."""

    enabled: bool | None = None
    """Whether updates run the tests. With false, they are left to `gpuop verify`."""
    nodes_per_pool: Annotated[int | str, _SAMPLE] | None = None
    """How many of each pool's nodes to test, 2 by default. 100% tests them all."""
    pools: Annotated[list[ShortName], MinLen(1)] | None = None
    """Test only these pools."""
    dcgm: DcgmTest | None = None
    nccl: NcclTest | None = None
    timeout_seconds: Annotated[int, Ge(1)] | None = None
    """How long a test may run before it fails. The default depends on the test."""
    start_timeout_seconds: Annotated[int, Ge(1)] | None = None
    """How long a test's pod may take to start, the pull of its image included. The default is 900."""
    require_tested: bool | None = None
    """Fail the update also when a node could not be tested, for instance because it is busy."""
