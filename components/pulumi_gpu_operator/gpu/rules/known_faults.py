"""Faults of single patches. Each rule speaks only where the settings or the declared facts meet the fault."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.facts import toolkit
from pulumi_gpu_operator.gpu.facts.drivers import PLUGINS_THAT_INJECT_RDMA, STRAND_PODS_BESIDE_MIG, os_id
from pulumi_gpu_operator.gpu.predict import node_setup
from pulumi_gpu_operator.gpu.predict.drivers import drivers

from .runtime import runtime, toolkit_version
from .sources import docs
from .subjects import deployed, has_policy, systems_of

_ISSUE = "https://github.com/NVIDIA/gpu-operator/issues"
_NOTES = docs("release-notes")


@rule("error", fix="Use v26.3.1 or later.", source=f"{_ISSUE}/2239")
def release_fails_on_os_version(config: Config) -> Problems:
    """v26.3.0 has no GPU node whose OS version starts with a letter, as that of Talos does."""
    if not config.release.has(behaviours.OS_VERSION_MUST_BE_A_NUMBER) or not has_policy(config):
        return
    if config["platform"] == "talos" or any(
        _has_lettered_version(known(pool["os"])) for _, pool in config.pools_with("os", "--node-os")
    ):
        message = "This release stops at an OS version that starts with v, as on Talos, and deploys no operand."
        yield Problem("version", message)


def _has_lettered_version(os: str) -> bool:
    return os_id(os) == "talos" or os.removeprefix(os_id(os)).startswith("v")


@rule("error", fix="Use v25.3.4 or later.", source=f"{_ISSUE}/1694")
def release_ignores_runtime_paths(config: Config) -> Problems:
    """With v25.3.3, the container runtime's socket and configuration are in their usual places."""
    if config.release.has(behaviours.TOOLKIT_MOUNTS_IGNORE_VARIABLES) and any(deployed(config, "toolkit")):
        env = config.env("toolkit")
        moved = [name for name, usual in toolkit.DEFAULT_PATHS.items() if known(env.get(name, usual)) != usual]
        if moved:
            message = f"This release mounts the usual paths whatever {' or '.join(moved)} says, so the toolkit fails."
            yield Problem("toolkit.env", message)


@rule("warning", fix="Use v25.10.1 or later, or one NVIDIADriver for each OS and kernel.", source=f"{_ISSUE}/1622")
def release_mixes_driver_images(config: Config) -> Problems:
    """Before v25.10.1, each NVIDIADriver serves nodes of one OS, and of one kernel if it is precompiled."""
    if not config.release.has(behaviours.DRIVER_SPEC_SHARED_BY_POOLS) or len(config["pools"] or []) < 2:
        return
    for driver in drivers(config):
        if not driver.is_object:
            continue
        kernels = driver.pools_with("kernel", "--kernel") if driver["usePrecompiled"] else []
        if len({known(pool["kernel"]) for pool in kernels}) > 1 or len(systems_of(driver)) > 1:
            message = "This driver serves several systems or kernels, and this release may give a node the wrong image."
            yield Problem(driver.at("nodeSelector"), message)


@rule("error", fix="Use toolkit v1.17.1 or later, as v24.9.1 does.", source=f"{_ISSUE}/1109")
def toolkit_needs_containerd_command(config: Config) -> Problems:
    """Toolkit v1.17.0 is not used on k3s, RKE2 or MicroK8s."""
    if toolkit_version(config) != toolkit.NEEDS_CONTAINERD_ON_PATH:
        return
    if config.fact("platform", "--platform") in ("k3s", "rke2", "microk8s"):
        yield Problem("toolkit.version", "This toolkit runs `containerd`, which is not on the path here, and exits.")


@rule("warning", fix="Use toolkit v1.18.1 or later, as v25.10.1 does.", source=_NOTES)
def toolkit_overwrites_imports(config: Config) -> Problems:
    """Toolkit v1.18.0 is not used to set up containerd."""
    if toolkit_version(config) == toolkit.OVERWRITES_IMPORTS and runtime(config)[0] == "containerd":
        message = "This toolkit overwrites `imports` in containerd's configuration, so what the nodes import is lost."
        yield Problem("toolkit.version", message)


@rule("warning", fix="Use driver 570.172.08 or later.", source=f"{_ISSUE}/1361")
def driver_strands_pods_beside_mig(config: Config) -> Problems:
    """A node that has both MIG instances and whole GPUs has none of the drivers 570.124.06 to 570.158.01."""
    for driver in drivers(config):
        if driver["version"] not in STRAND_PODS_BESIDE_MIG:
            continue
        for pool in driver.pools_with("gpu", "--gpu"):
            layout = node_setup.mig_layout(config, pool)
            if any(layout) and None in layout:
                message = f"With this driver, pods stay pending on `{pool['name']}`, which mixes MIG and whole GPUs."
                yield Problem(driver.at("version"), message)


@rule(
    "warning",
    fix='Use v26.3.3 or later, or set MOFED_ENABLED to "false" in `devicePlugin.env`.',
    source="https://github.com/NVIDIA/k8s-device-plugin/issues/1692",
)
def plugin_injects_rdma_devices(config: Config) -> Problems:
    """On nodes with RDMA devices, the device plugin of v26.3.0 to v26.3.2 is told whether to hand them out."""
    if not any(deployed(config, "devicePlugin")) or "MOFED_ENABLED" in config.env("devicePlugin"):
        return
    # With `rdma` on, the user has asked for them.
    if numbers(config["devicePlugin.version"] or "") not in PLUGINS_THAT_INJECT_RDMA or config["driver.rdma.enabled"]:
        return
    if any("fabric" in pool for pool in config["pools"] or []) or config.fact("cluster.installed.mofed") != "none":
        message = "This device plugin puts all of a node's RDMA devices into every GPU container."
        yield Problem("devicePlugin.version", message)
