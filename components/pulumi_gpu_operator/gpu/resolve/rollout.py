"""Under `rollout`, the operator upgrades only the nodes that are handed to it."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.gpu import behaviours

# NVIDIA's chart turns the number 0 into its default of 25%, and leaves a percentage alone.
NO_NODES = "0%"


def apply_rollout(config: Config) -> None:
    """A value that the user wrote stays, and a rule reports the clash."""
    values = config.values
    if "rollout" not in values or "okeAddons" in values or not config.derived:
        return
    config.derive("driver.upgradePolicy.autoUpgrade", True)
    config.derive("driver.upgradePolicy.maxUnavailable", NO_NODES)
    needs_drain = config.release.has(behaviours.UPGRADES_PANIC_WITHOUT_DRAIN)
    if needs_drain and get(values, "driver.upgradePolicy.drain") is None:
        config.derive("driver.upgradePolicy.drain.enable", False)
    if config.release.has(behaviours.UPGRADE_POLICY_PER_DRIVER):
        for driver in values.get("nvidiaDrivers", []):
            if driver.get("inherit") is False:
                driver["upgradePolicy"] = {"maxUnavailable": NO_NODES, **driver.get("upgradePolicy", {})}
