"""The DCGM fields that the exporter serves by default, and those that the alerts add.

Source of the names and types: etc/dcp-metrics-included.csv in github.com/NVIDIA/dcgm-exporter, at each release's tag.
"""

from typing import NamedTuple

from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.gpu import behaviours


class Row(NamedTuple):
    """A line of the exporter's file."""

    field: str
    type: str
    help: str


_ALWAYS = (
    Row("DCGM_FI_DEV_SM_CLOCK", "gauge", "Clock of the multiprocessors in MHz"),
    Row("DCGM_FI_DEV_MEM_CLOCK", "gauge", "Clock of the memory in MHz"),
    Row("DCGM_FI_DEV_MEMORY_TEMP", "gauge", "Temperature of the memory in Celsius"),
    Row("DCGM_FI_DEV_GPU_TEMP", "gauge", "Temperature of the GPU in Celsius"),
    Row("DCGM_FI_DEV_POWER_USAGE", "gauge", "Power in watts"),
    Row("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", "counter", "Energy used in millijoules"),
    Row("DCGM_FI_DEV_PCIE_REPLAY_COUNTER", "counter", "PCIe packets sent again"),
    Row("DCGM_FI_DEV_GPU_UTIL", "gauge", "Use of the GPU in percent"),
    Row("DCGM_FI_DEV_MEM_COPY_UTIL", "gauge", "Use of the memory bus in percent"),
    Row("DCGM_FI_DEV_ENC_UTIL", "gauge", "Use of the encoder in percent"),
    Row("DCGM_FI_DEV_DEC_UTIL", "gauge", "Use of the decoder in percent"),
    Row("DCGM_FI_DEV_XID_ERRORS", "gauge", "The latest Xid code"),
    Row("DCGM_FI_DEV_FB_FREE", "gauge", "Free memory in MiB"),
    Row("DCGM_FI_DEV_FB_USED", "gauge", "Used memory in MiB"),
    Row("DCGM_FI_DEV_VGPU_LICENSE_STATUS", "gauge", "State of the vGPU licence"),
    Row("DCGM_FI_DEV_UNCORRECTABLE_REMAPPED_ROWS", "counter", "Rows replaced after uncorrectable errors"),
    Row("DCGM_FI_DEV_CORRECTABLE_REMAPPED_ROWS", "counter", "Rows replaced after correctable errors"),
    Row("DCGM_FI_DEV_ROW_REMAP_FAILURE", "gauge", "1 if a row could not be replaced"),
    Row("DCGM_FI_DRIVER_VERSION", "label", "Version of the driver"),
    Row("DCGM_FI_PROF_GR_ENGINE_ACTIVE", "gauge", "Share of time in which the graphics engine works"),
    Row("DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", "gauge", "Share of cycles in which the tensor cores work"),
    Row("DCGM_FI_PROF_DRAM_ACTIVE", "gauge", "Share of cycles in which the memory moves data"),
    Row("DCGM_FI_PROF_PCIE_TX_BYTES", "gauge", "Bytes sent over PCIe each second"),
    Row("DCGM_FI_PROF_PCIE_RX_BYTES", "gauge", "Bytes received over PCIe each second"),
)
_FOR_ALERTS = (
    Row("DCGM_EXP_XID_ERRORS_COUNT", "gauge", "Xid errors of each code in the last five minutes"),
    Row("DCGM_EXP_CLOCK_EVENTS_COUNT", "gauge", "Clock events of each kind in the last five minutes"),
    Row("DCGM_FI_DEV_ECC_DBE_VOL_TOTAL", "counter", "Uncorrectable memory errors since the driver was loaded"),
    Row("DCGM_FI_DEV_ROW_REMAP_PENDING", "gauge", "1 if a row will be replaced at the next reset"),
    Row("DCGM_FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL", "counter", "Recoveries on all NVLinks"),
    Row("DCGM_FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL", "counter", "Checksum errors on all NVLinks"),
    Row("DCGM_FI_DEV_PCIE_LINK_WIDTH", "gauge", "PCIe lanes in use"),
    Row("DCGM_FI_DEV_PCIE_MAX_LINK_WIDTH", "gauge", "PCIe lanes available"),
)
KNOWN_ROWS = {row.field: row for row in (*_ALWAYS, *_FOR_ALERTS)}


def default_rows(release: Release) -> list[Row]:
    traffic_type = "gauge" if release.has(behaviours.EXPORTER_NVLINK_TRAFFIC_IS_GAUGE) else "counter"
    rows = [*_ALWAYS, Row("DCGM_FI_DEV_NVLINK_BANDWIDTH_TOTAL", traffic_type, "Traffic on all NVLinks")]
    if release.has(behaviours.EXPORTER_SERVES_RESERVED_MEMORY):
        rows.append(Row("DCGM_FI_DEV_FB_RESERVED", "gauge", "Reserved memory in MiB"))
    return rows
