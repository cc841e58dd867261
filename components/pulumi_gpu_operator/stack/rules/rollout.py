"""Whether `rollout` can do what it says."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.units import count_or_percent
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.gpu.predict.drivers import drivers
from pulumi_gpu_operator.gpu.rules.sources import docs

_GUIDE = docs("gpu-driver-upgrades")


@rule("error", fix="Remove it. `rollout.wave` says how many nodes change at once.", source=_GUIDE)
def rollout_overruled(config: Config) -> Problems:
    """Under `rollout`, automatic upgrades are on and `maxUnavailable` is zero, so that only it starts a node."""
    if config["rollout"] is None or not config.derived:
        return
    if config["okeAddons"] is not None:
        yield Problem(
            "rollout", "OKE writes its add-on's upgrade policy, so no rollout can choose the nodes.", "Remove it."
        )
        return
    holders = {driver.policy_holder.index: driver.policy_holder for driver in drivers(config) if not driver.hosts_vgpus}
    for holder in holders.values():
        if not holder.auto_upgrade:
            message = "With automatic upgrades off, the operator would replace no driver pod for the rollout."
            yield Problem(holder.at("upgradePolicy.autoUpgrade"), message, "Remove it. `gpuop rollout pause` pauses.")
        elif not holder.upgrades_automatically:
            message = "With sandbox workloads on, the operator replaces no driver pod, not even for a rollout."
            yield Problem("rollout", message, "Remove `rollout`, and delete the driver pods yourself.")
        elif count_or_percent(holder.max_unavailable)[0] != 0:
            message = "The operator would start nodes by itself, past the canary, and evict their GPU pods."
            yield Problem(holder.at("upgradePolicy.maxUnavailable"), message)


@rule("error", fix="Use a count or a share above zero. `gpuop rollout pause` pauses.", source=_GUIDE)
def rollout_never_starts(config: Config) -> Problems:
    """A rollout's wave has at least one node."""
    wave = config["rollout.wave"]
    if wave is not None and count_or_percent(wave)[0] == 0:
        yield Problem("rollout.wave", "No node may be out of service, so none could be changed.")


@rule("warning", fix="Remove it.", source=_GUIDE)
def rollout_setting_ignored(config: Config) -> Problems:
    """Nothing is set that a rollout takes the place of."""
    if config["rollout"] is None:
        return
    if config["rollout.canaryNodes"] and config["rollout.canary"] is not None:
        yield Problem("rollout.canary", "`canaryNodes` names the canaries, so this has no effect.")
    path = "upgradePolicy.maxParallelUpgrades"
    for at in dict.fromkeys(driver.at(path) for driver in drivers(config) if driver.max_parallel_upgrades != 1):
        if config.gave(at):
            yield Problem(at, "`rollout.wave` says how many nodes change at once, so this has no effect.")


@rule("warning", fix="Run `gpuop rollout run` after each update, or turn the wait on.", source=_GUIDE)
def rollout_not_run(config: Config) -> Problems:
    """An update with `rollout` waits, since the wait is what moves the nodes."""
    if config["rollout"] is not None and config["wait.enabled"] is False:
        yield Problem("wait.enabled", "Without the wait, `pulumi up` brings a new driver or MIG layout to no node.")
