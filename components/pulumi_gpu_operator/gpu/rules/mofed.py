"""nvidia-peermem against the NIC driver, MOFED, which it is built for."""

from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown, known
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.fleet.fabric import nvidia_fabric_pools
from pulumi_gpu_operator.gpu.predict.drivers import DriverInEffect, drivers

from .neighbours import extra_objects, inside
from .sources import docs

_NIC_POLICIES = ("NicClusterPolicy", "NicNodePolicy")
_USUAL_SECTIONS = ("ofedDriver", "rdmaSharedDevicePlugin", "sriovDevicePlugin", "secondaryNetwork", "nicNodePolicies")
_SOURCES = {"host": "host", "operator": "network-operator"}


@rule(
    "error",
    fix="Set `rdma.useHostMofed` by where MOFED comes from, or use DMA-BUF, which needs no MOFED.",
    source=docs("gpu-operator-rdma"),
)
def rdma_needs_mofed(config: Config) -> Problems:
    """nvidia-peermem has MOFED to build against, and `useHostMofed` matches where MOFED is installed."""
    for driver in drivers(config):
        if not driver["rdma.enabled"]:
            continue
        at, uses_host = driver.at("rdma.useHostMofed"), driver["rdma.useHostMofed"]
        sources = _mofed_sources(config, driver)
        if not sources and not uses_host and _nic_policies(config):
            message = "No NIC policy has `ofedDriver`, so on a node with an NVIDIA NIC the GPU driver waits for ever."
            yield Problem(driver.at("rdma.enabled"), message, "Add `ofedDriver`, set `useHostMofed`, or use DMA-BUF.")
            continue
        sources = sources or {config.fact("cluster.installed.mofed")}
        if "none" in sources:
            fix = "Install MOFED or DOCA-OFED, or switch this off and use DMA-BUF."
            yield Problem(driver.at("rdma.enabled"), "Without MOFED, nvidia-peermem cannot be built.", fix)
        elif "network-operator" in sources and uses_host:
            message = "MOFED comes from the Network Operator, so nvidia-peermem is built against the wrong symbols."
            yield Problem(at, message, "Set `useHostMofed` to false, and install the Network Operator first.")
        elif "host" in sources and not uses_host:
            message = "MOFED is on the host, but the driver waits for the Network Operator's."
            yield Problem(at, message, "Set `useHostMofed` to true.")


def has_nic_driver(config: Config) -> bool:
    """Whether a NIC policy here has the Network Operator load one."""
    return any(inside(spec, "ofedDriver") is not None for spec in _nic_policies(config))


def _mofed_sources(config: Config, driver: DriverInEffect) -> set[str]:
    """Where the driver's nodes get it, in the words of `cluster.installed.mofed`. Empty where nothing says."""
    if from_fabrics := _fabric_sources(config, driver):
        return from_fabrics
    if has_nic_driver(config):
        return {"network-operator"}
    declared = config["cluster.installed.mofed"]
    return {declared} if declared else set()


def _fabric_sources(config: Config, driver: DriverInEffect) -> set[str]:
    if not config.derived or not nvidia_fabric_pools(config.values):
        return set()
    try:
        pools = driver.pools_with("fabric", "--facts")
    except NotKnown:
        return set()
    found = (known(known(pool["fabric"]).get("nicDriver")) for pool in pools)
    return {_SOURCES[each] for each in found if each}


def _nic_policies(config: Config) -> list[Any]:
    """The specs of those that can be seen. The chart's values say nothing of the policy."""
    specs = []
    if any(config["networkOperator", section] is not None for section in _USUAL_SECTIONS):
        specs += [config["networkOperator"], *(config["networkOperator.nicNodePolicies"] or [])]
    elif config.origin == "model" and config["networkOperator"] is not None:
        specs.append(config["networkOperator"])
    objects = (*extra_objects(config), *(config.neighbours or ()))
    return specs + [item.get("spec") for item in objects if item["kind"] in _NIC_POLICIES]
