"""The NIC driver on its nodes, and how it is replaced."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.network.sections import Policy, has_pinned_image

from .subjects import DRIVER_STATE, docs, has, image_part, init_container, place, policies_with, pools_of, setting

_UPGRADES = "ofedDriver.upgradePolicy"
_LIFE_CYCLE = docs("life-cycle-management")
_SYSTEMS_WITH_FILES = ("ubuntu", "rhel", "rhcos", "sles")


@rule("error", fix="Give each a ConfigMap of its own.", source=DRIVER_STATE)
def nic_driver_files_unusable(config: Config) -> Problems:
    """The operator can mount the NIC driver's `certConfig` and `repoConfig`."""
    for policy in policies_with(config, "ofedDriver"):
        names = {key: setting(policy.spec, f"ofedDriver.{key}.name") for key in ("certConfig", "repoConfig")}
        if names["certConfig"] and names["certConfig"] == names["repoConfig"]:
            message = "One ConfigMap for both makes two volumes of one name, so the DaemonSet is refused."
            yield Problem(place(policy, "ofedDriver.repoConfig.name"), message)
        for key in filter(names.get, names):
            for pool in pools_of(config, policy):
                system = setting(pool, "os")
                if system and not system.startswith(_SYSTEMS_WITH_FILES):
                    message = f"The operator knows no folder for these files on {system}, and deploys no driver."
                    fix = "Remove it, and build the files into the driver's image."
                    yield Problem(place(policy, f"ofedDriver.{key}"), message, fix)


@rule("error", fix="Remove `safeLoad`, or switch on what it needs.", source=DRIVER_STATE)
def nic_safe_load_idle(config: Config) -> Problems:
    """`safeLoad` has the automatic upgrades and the init container that carry it out."""
    for policy in policies_with(config, "ofedDriver"):
        if not setting(policy.spec, f"{_UPGRADES}.safeLoad"):
            continue
        at = place(policy, f"{_UPGRADES}.safeLoad")
        if not _is_automatic(policy):
            yield Problem(at, "Without `autoUpgrade` no node is drained before the driver loads.")
        elif config["networkOperator.operator.enabled"] and not init_container(config):
            yield Problem(at, "Without the driver's init container no node is drained before the driver loads.")


def _is_automatic(policy: Policy) -> bool:
    return bool(setting(policy.spec, f"{_UPGRADES}.autoUpgrade"))


def _drains(policy: Policy) -> bool:
    return has(policy.spec, f"{_UPGRADES}.drain") and bool(setting(policy.spec, f"{_UPGRADES}.drain.enable", True))


@rule(
    "warning",
    fix="Set `forcePrecompiled` or a digest as `version`, or turn `autoUpgrade` on only for the time of an upgrade.",
    source=DRIVER_STATE,
)
def nic_upgrade_unpinned(config: Config) -> Problems:
    """The NIC driver is upgraded automatically only where its image cannot change without an update."""
    for policy in filter(_is_automatic, policies_with(config, "ofedDriver")):
        choice = {
            "forcePrecompiled": setting(policy.spec, "ofedDriver.forcePrecompiled"),
            "version": image_part(policy, "ofedDriver", "version"),
        }
        if not has_pinned_image(choice):
            message = (
                "The operator changes the image when a precompiled tag appears in the registry, or when it restarts"
                " and cannot list the tags. Every node is then upgraded, with no update for the guard to stop."
            )
            yield Problem(place(policy, f"{_UPGRADES}.autoUpgrade"), message)


@rule("warning", fix="Set `drain`, with `force` and `deleteEmptyDir`.", source=_LIFE_CYCLE)
def nic_upgrade_without_drain(config: Config) -> Problems:
    """An automatic upgrade of the NIC driver drains each node first."""
    for policy in policies_with(config, "ofedDriver"):
        if _is_automatic(policy) and not _drains(policy):
            message = "The driver restarts under running jobs, which lose their RDMA interfaces."
            yield Problem(place(policy, f"{_UPGRADES}.drain"), message)


@rule("warning", fix="Set it to true.", source=_LIFE_CYCLE)
def nic_drain_can_fail(config: Config) -> Problems:
    """The drain for a NIC driver can evict the pods that training uses."""
    blockers = {"deleteEmptyDir": "an emptyDir, such as shared memory,", "force": "no controller"}
    for policy in policies_with(config, "ofedDriver"):
        if not (_is_automatic(policy) and _drains(policy)):
            continue
        for key, trait in blockers.items():
            if not setting(policy.spec, f"{_UPGRADES}.drain.{key}"):
                message = f"A pod with {trait} fails the drain, which stops the upgrade and leaves the node cordoned."
                yield Problem(place(policy, f"{_UPGRADES}.drain.{key}"), message)


@rule("warning", fix="Give the number of nodes that you can spare.", source=_LIFE_CYCLE)
def nic_upgrade_all_at_once(config: Config) -> Problems:
    """An automatic upgrade of the NIC driver takes a limited number of nodes at a time."""
    for policy in policies_with(config, "ofedDriver"):
        if _is_automatic(policy) and setting(policy.spec, f"{_UPGRADES}.maxParallelUpgrades") == 0:
            message = "Zero means no limit, so every node is upgraded at once."
            yield Problem(place(policy, f"{_UPGRADES}.maxParallelUpgrades"), message)


@rule("warning", fix="Leave `ofedDriver` out, or keep it off those nodes.", source=docs("release-notes"))
def nic_driver_replaces_hosts(config: Config) -> Problems:
    """The NIC driver does not run on hosts that have their own, whose primary interface a reload can cut off."""
    harm = "The operator unloads it, which cuts off a node whose primary interface is on that NIC."
    for policy in policies_with(config, "ofedDriver"):
        at = place(policy, "ofedDriver")
        sources = {pool["name"]: get(pool, "fabric.nicDriver") for pool in pools_of(config, policy)}
        for name in (name for name, source in sources.items() if source == "host"):
            yield Problem(at, f"The pool `{name}` has a NIC driver on the host. {harm}")
        if config["cluster.installed.mofed"] is None and config["platform"] == "oke":
            yield Problem(at, f"Oracle's GPU images have a NIC driver. {harm}")
        elif not any(sources.values()) and config.fact("cluster.installed.mofed") == "host":
            yield Problem(at, f"The hosts have a NIC driver. {harm}")


@rule(
    "info",
    fix="Add UNLOAD_STORAGE_MODULES to `env`: true, or false where no node stores anything over RDMA.",
    source="https://github.com/Mellanox/network-operator/issues/1084",
)
def nic_driver_storage_modules(config: Config) -> Problems:
    """The NIC driver is told what to do about storage modules that hold the old one."""
    for policy in policies_with(config, "ofedDriver"):
        if not any(each["name"] == "UNLOAD_STORAGE_MODULES" for each in setting(policy.spec, "ofedDriver.env", [])):
            message = "The driver's pod exits on a host that has loaded rpcrdma or nvme_rdma."
            yield Problem(
                place(policy, "ofedDriver.env"), message, severity="warning" if config["gds.enabled"] else None
            )
