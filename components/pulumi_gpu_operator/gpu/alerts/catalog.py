"""The standard alerts."""

from dataclasses import dataclass
from typing import Literal

from pulumi_gpu_operator.gpu.model.alerts import AlertName

from . import xids
from .queries import GPUS_PER_NODE, PRESENCE, XID_COUNT, any_of, growth, per_gpu, recent_xids

_ECC = "DCGM_FI_DEV_ECC_DBE_VOL_TOTAL"
_REMAP_FAILED = "DCGM_FI_DEV_ROW_REMAP_FAILURE"
_REMAP_PENDING = "DCGM_FI_DEV_ROW_REMAP_PENDING"
_NVLINK_RECOVERIES = "DCGM_FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL"
_NVLINK_CRC = "DCGM_FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL"
_WIDTH = "DCGM_FI_DEV_PCIE_LINK_WIDTH"
_FULL_WIDTH = "DCGM_FI_DEV_PCIE_MAX_LINK_WIDTH"
_CLOCK_EVENTS = "DCGM_EXP_CLOCK_EVENTS_COUNT"

# DCGM's own health check allows 100 a second. Source: DCGM_LIMIT_MAX_NVLINK_CRC_ERROR in NVIDIA/DCGM.
_CRC_ERRORS_IN_TEN_MINUTES = 100 * 600
# The power cap is left out, since a busy GPU is meant to reach it.
_FAULTY_CLOCKS = f'{_CLOCK_EVENTS}{{clock_event=~"hw_slowdown|hw_thermal|sw_thermal|hw_power_brake"}}'
_CLASSIFIED_XIDS = any_of((*xids.NEED_REBOOT, *xids.NEED_RESET, *xids.APPLICATION_FAULTS, *xids.HARMLESS))
_EXPORTERS = 'up{job=~"nvidia-dcgm-exporter(-dra)?"}'
_UPGRADES = "gpu_operator_nodes_upgrades"

_NODE = "{{ $labels.node }}"
_GPU = "{{ $labels.UUID }} on " + _NODE
_XID = "Xid {{ $labels.xid }}"


@dataclass(frozen=True)
class Alert:
    name: AlertName
    severity: Literal["critical", "warning"]
    query: str
    summary: str
    action: str
    fields: tuple[str, ...] = ()
    """The DCGM fields that the query reads."""
    lasting: str = ""
    """How long the query must hold."""


COUNT_TOO_LOW = Alert(
    "GpuCountTooLow",
    "critical",
    GPUS_PER_NODE,
    _NODE + " has {{ $value }} working GPUs, fewer than its pool declares.",
    "Drain and reboot the node, and have it repaired if the GPU does not come back.",
    (PRESENCE,),
    "10m",
)
"""Its query lacks the comparison, which follows from the pools."""

STANDARD = (
    Alert(
        "GpuNeedsReboot",
        "critical",
        recent_xids(f'xid=~"{any_of(xids.NEED_REBOOT)}"'),
        f"{_GPU} reported {_XID}, which only a reboot clears.",
        "Drain and reboot the node, and have it repaired if this recurs.",
        (XID_COUNT,),
    ),
    Alert(
        "GpuNeedsReset",
        "critical",
        recent_xids(f'xid=~"{any_of(xids.NEED_RESET)}"'),
        f"{_GPU} reported {_XID}, which needs a reset.",
        "Drain the node, then reset the GPU with `nvidia-smi --gpu-reset` or reboot.",
        (XID_COUNT,),
    ),
    Alert(
        "GpuXidToInvestigate",
        "warning",
        recent_xids(f'xid!="",xid!~"{_CLASSIFIED_XIDS}"'),
        f"{_GPU} reported {_XID}, whose remedy the code alone does not tell.",
        "Find the Xid's line in the node's kernel log, and look it up at https://docs.nvidia.com/deploy/xid-errors/.",
        (XID_COUNT,),
    ),
    Alert(
        "GpuUncorrectableEcc",
        "critical",
        f"{growth(_ECC, '30m')} > 0",
        f"{_GPU} had a memory error that ECC could not correct.",
        "Drain the node and reset the GPU, so that the faulty memory is taken out of use.",
        (_ECC,),
    ),
    Alert(
        "GpuRowRemapFailed",
        "critical",
        f"{per_gpu(_REMAP_FAILED)} > 0",
        f"{_GPU} could not replace a faulty row of memory.",
        "Drain the node and have the GPU replaced.",
        (_REMAP_FAILED,),
    ),
    Alert(
        "GpuRowRemapPending",
        "warning",
        f"{per_gpu(_REMAP_PENDING)} > 0",
        f"{_GPU} has a faulty row of memory that is not yet replaced.",
        "Reset the GPU when its jobs have ended.",
        (_REMAP_PENDING,),
    ),
    Alert(
        "GpuNvlinkErrors",
        "warning",
        f"{growth(_NVLINK_RECOVERIES, '30m')} > 0 or {growth(_NVLINK_CRC, '10m')} > {_CRC_ERRORS_IN_TEN_MINUTES}",
        f"An NVLink of {_GPU} is losing data.",
        "Find the link with `nvidia-smi nvlink --errorcounters`, and run `gpuop verify` with the NCCL test.",
        (_NVLINK_RECOVERIES, _NVLINK_CRC),
    ),
    Alert(
        "GpuPcieLinkNarrow",
        "warning",
        f"{per_gpu(_WIDTH)} < {per_gpu(_FULL_WIDTH)}",
        _GPU + " uses only {{ $value }} of its PCIe lanes.",
        "Drain and power-cycle the node, and have the card reseated if the link stays narrow.",
        (_WIDTH, _FULL_WIDTH),
        "15m",
    ),
    Alert(
        "GpuThrottled",
        "warning",
        f"{per_gpu(_FAULTY_CLOCKS, 'clock_event')} > 0",
        _GPU + " is slowed down by {{ $labels.clock_event }}.",
        "Check the node's cooling and power supply.",
        (_CLOCK_EVENTS,),
        "10m",
    ),
    Alert(
        "GpuDisappeared",
        "critical",
        # The counts are compared, so that a replaced card, or a new node of the same name, is no loss.
        f"({per_gpu(f'last_over_time({PRESENCE}[6h])')} unless on (UUID) {PRESENCE})"
        f" and on (node) ({GPUS_PER_NODE} < max_over_time(({GPUS_PER_NODE})[6h:5m]))",
        f"{_GPU} has stopped reporting, while the node's other GPUs go on.",
        COUNT_TOO_LOW.action,
        (PRESENCE,),
        "5m",
    ),
    COUNT_TOO_LOW,
    Alert(
        "GpuExporterSilent",
        "warning",
        f"max by (node, instance) ({_EXPORTERS}) unless on (instance) {PRESENCE}",
        "The DCGM exporter at {{ $labels.instance }} on " + _NODE + " reports no GPU.",
        "Run `gpuop status` and read the exporter's log: either it is down, or the node has lost all its GPUs.",
        (PRESENCE,),
        "15m",
    ),
    Alert(
        "GpuExporterNotScraped",
        "warning",
        f"absent({_EXPORTERS}) unless on () (max(gpu_operator_gpu_nodes_total) == 0)",
        "Prometheus scrapes no DCGM exporter, so no GPU alert can fire.",
        "Run `gpuop status`, and check that Prometheus selects the ServiceMonitor nvidia-dcgm-exporter.",
        lasting="30m",
    ),
    Alert(
        "GpuDriverUpgradeFailed",
        "warning",
        f"max({_UPGRADES}_failed) > 0",
        "The driver's upgrade has failed on {{ $value }} nodes.",
        "Run `gpuop status`, which names the nodes and the cause.",
        lasting="15m",
    ),
    Alert(
        "GpuDriverUpgradeStalled",
        "warning",
        f"max({_UPGRADES}_in_progress) > 0 unless on () changes(max({_UPGRADES}_done)[10m:1m]) > 0",
        "A driver upgrade is under way, and no node has finished in two hours.",
        "Run `gpuop status`, which says what each node is waiting for.",
        lasting="2h",
    ),
)
