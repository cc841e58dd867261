"""What a pool's fabric asks of the GPU Operator, and whether the Network Operator or OKE's add-on serves it."""

from pulumi_gpu_operator.clouds.oke import addon_facts
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.tree import Tree, get, merge
from pulumi_gpu_operator.fleet.clouds import cloud_of
from pulumi_gpu_operator.fleet.fabric import nvidia_fabric_pools
from pulumi_gpu_operator.fleet.gpus import find_gpu
from pulumi_gpu_operator.fleet.proxy import add_env
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.facts.drivers import FIRST_AUTO_MODULES

_TURING = (7, 5)
_FIRST_DMA_BUF_KERNEL = (5, 12)
_SYSTEMS_WITH_OLDER_KERNELS = ("ubuntu18.", "ubuntu20.", "rhel7", "rhel8", "rocky8", "centos", "amzn2")
# Oracle's images have DOCA-OFED. On the others NVIDIA's container cannot run, and the kernel's own driver serves.
_PLATFORMS_WITH_NIC_DRIVER = ("oke", "talos", "eks-bottlerocket")
_PLUGINS_THAT_MOUNT_ALL_NICS = ((0, 19, 0), (0, 19, 1), (0, 19, 2))


def choose_network_operator(config: Config) -> None:
    """Lays the defaults of whichever serves the fabric, before the user's settings are applied."""
    given = config.given
    if get(given, "networkOperator.enabled") is False:
        return
    is_needed = config.derived and bool(nvidia_fabric_pools(given))
    if "networkOperator" in given or (is_needed and "okeAddons" not in given):
        from pulumi_gpu_operator.network.resolve.settings import apply_network_defaults

        apply_network_defaults(config)
    elif is_needed:
        newest = {"version": addon_facts.NETWORK_OPERATOR.versions[-1]}
        config.values["okeAddons"].setdefault("networkOperator", merge(addon_facts.NETWORK_OPERATOR_DEFAULTS, newest))


def apply_network_operator(config: Config) -> None:
    if get(config.values, "networkOperator.enabled") is False:
        del config.values["networkOperator"]
    elif "networkOperator" in config.values:
        from pulumi_gpu_operator.network.resolve.settings import apply_network

        apply_network(config)


def apply_gpu_direct(config: Config) -> None:
    """Settles each fabric's NIC driver and its route to GPU memory. It runs before pools get their drivers."""
    values = config.values
    pools = nvidia_fabric_pools(values)
    for pool in pools:
        pool["fabric"].setdefault("nicDriver", "host" if _host_has_nic_driver(config, pool) else "operator")
        pool["fabric"].setdefault("gpuDirect", "dma-buf" if _can_use_dma_buf(config, pool) else "peermem")
    if get(values, "driver.enabled"):
        _load_peermem(config, [pool for pool in pools if pool["fabric"]["gpuDirect"] == "peermem"])
    plugin = get(values, "devicePlugin.version")
    has_fabric = any("fabric" in pool for pool in values["pools"])
    if has_fabric and isinstance(plugin, str) and numbers(plugin) in _PLUGINS_THAT_MOUNT_ALL_NICS:
        # They put every RDMA device in every GPU pod, which breaks NCCL.
        add_env(values["devicePlugin"], {"MOFED_ENABLED": "false"})


def _host_has_nic_driver(config: Config, pool: ResolvedPool) -> bool:
    values = config.values
    if (driver := get(values, "networkOperator.ofedDriver")) is not None:
        return driver.get("enabled") is False
    if (source := get(values, "cluster.installed.mofed")) is not None:
        return bool(source == "host")
    if _driver_setting(values, pool, "rdma.useHostMofed"):
        return True
    return "okeAddons" in values or cloud_of(pool) == "oke" or values.get("platform") in _PLATFORMS_WITH_NIC_DRIVER


def _can_use_dma_buf(config: Config, pool: ResolvedPool) -> bool:
    """What is not known is taken to be recent. Source: gpu-operator-rdma.rst in NVIDIA/cloud-native-docs."""
    if _driver_setting(config.values, pool, "rdma.enabled"):
        return False
    gpu = find_gpu(pool.get("gpu", ""))
    if gpu and gpu.compute_capability < _TURING:
        return False
    if "kernel" in pool:
        has_old_kernel = numbers(pool["kernel"]) < _FIRST_DMA_BUF_KERNEL
    else:
        system = pool.get("os", "")
        has_old_kernel = system.startswith(_SYSTEMS_WITH_OLDER_KERNELS) and not system.startswith("amzn2023")
    return not has_old_kernel and _has_open_modules(config, pool)


def _has_open_modules(config: Config, pool: ResolvedPool) -> bool:
    values = config.values
    if not get(values, "driver.enabled"):
        return True
    if not config.release.has(behaviours.KERNEL_MODULE_TYPE):
        return bool(_driver_setting(values, pool, "useOpenKernelModules"))
    kind, version = _driver_setting(values, pool, "kernelModuleType"), _driver_setting(values, pool, "version")
    if kind in ("open", "proprietary"):
        return bool(kind == "open")
    branch = numbers(version) if isinstance(version, str) else ()
    return not branch or branch >= FIRST_AUTO_MODULES[: len(branch)]


def _driver_setting(values: Tree, pool: ResolvedPool, path: str) -> object:
    return get(pool.get("driver"), path, get(values.get("driver"), path))


def _load_peermem(config: Config, pools: list[ResolvedPool]) -> None:
    """On a node without a NIC driver the GPU driver would wait for ever, so only these pools get the module."""
    values = config.values
    on_host = {pool["fabric"]["nicDriver"] == "host" for pool in pools}
    is_same_everywhere = len(pools) == len(values["pools"]) and len(on_host) == 1
    has_one_driver = "okeAddons" in values or get(config.given, "driver.useNvidiaDriverCRD") is False
    for pool in pools:
        use_host_mofed = pool["fabric"]["nicDriver"] == "host"
        if is_same_everywhere or has_one_driver or get(config.given, "driver.rdma.enabled"):
            config.derive("driver.rdma.enabled", True)
            config.derive("driver.rdma.useHostMofed", use_host_mofed)
        else:
            own = pool.setdefault("driver", {})
            own["rdma"] = {"enabled": True, "useHostMofed": use_host_mofed, **own.get("rdma", {})}
