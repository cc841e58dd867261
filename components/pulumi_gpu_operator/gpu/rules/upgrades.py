"""How a changed driver is rolled out."""

import math
import re
from collections.abc import Iterator

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.kubernetes.units import count_or_percent, share_of
from pulumi_gpu_operator.core.model.scalars import LABEL_KEY, LABEL_VALUE
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.facts.variables import DRAIN_DEFAULTS
from pulumi_gpu_operator.gpu.predict.drivers import DriverInEffect, drivers

from .sources import docs, upstream
from .subjects import gpu_nodes, has_policy, threshold

_GUIDE = docs("gpu-driver-upgrades")
_CONTROLLER = "controllers/upgrade_controller.go"
_AUTO, _UNAVAILABLE = "upgradePolicy.autoUpgrade", "upgradePolicy.maxUnavailable"
_VALUE = f"(?:{LABEL_VALUE})?"
_SET = rf"\(\s*{_VALUE}\s*(?:,\s*{_VALUE}\s*)*\)"
_REQUIREMENT = re.compile(rf"!\s*{LABEL_KEY}|{LABEL_KEY}(?:\s*(?:==?|!=|<|>)\s*{_VALUE}|\s+(?:in|notin)\s*{_SET})?")


def _owners(config: Config) -> Iterator[DriverInEffect]:
    """What holds each driver's upgrade policy: before v26.7, always the ClusterPolicy."""
    holders = [driver.policy_holder for driver in drivers(config) if not driver.hosts_vgpus]
    distinct = {holder.index: holder for holder in holders}
    return (holder for holder in distinct.values() if holder.is_object or has_policy(config))


def _automatic(config: Config) -> Iterator[DriverInEffect]:
    return (owner for owner in _owners(config) if owner.upgrades_automatically)


@rule("error", fix="Add `drain: {enable: false}`.", source=upstream(_CONTROLLER, "v26.3.3"))
def upgrade_policy_panics(config: Config) -> Problems:
    """Up to v26.3, automatic upgrades come with a `drain` section."""
    if not config.release.has(behaviours.UPGRADES_PANIC_WITHOUT_DRAIN):
        return
    for owner in _automatic(config):
        if owner["upgradePolicy.drain"] is None:
            yield Problem(owner.at("upgradePolicy"), "Without `drain` the upgrade controller panics on every pass.")


@rule("error", fix="Use a number without quotes from 1, or a share such as 25%.", source=upstream(_CONTROLLER))
def upgrade_never_starts(config: Config) -> Problems:
    """The upgrade policy's `maxUnavailable` is a count or a share above zero."""
    for owner in _automatic(config):
        if (value := owner[_UNAVAILABLE]) is None:
            continue
        number, is_percent = count_or_percent(value)
        if isinstance(value, str) and not is_percent:
            yield Problem(owner.at(_UNAVAILABLE), "Text here must be a percentage, so every upgrade pass fails.")
        elif number == 0 and config["rollout"] is None:
            yield Problem(
                owner.at(_UNAVAILABLE), "No node may be unavailable, so none is upgraded.", severity="warning"
            )


@rule("error", fix="Write it as kubectl takes it: app=train,tier in (a,b).", source=upstream(_CONTROLLER))
def invalid_pod_selector(config: Config) -> Problems:
    """The upgrade policy's pod selectors are label selectors."""
    for owner in _automatic(config):
        for path in ("upgradePolicy.waitForCompletion.podSelector", "upgradePolicy.drain.podSelector"):
            text = (owner[path] or "").strip()
            parts = re.findall(r"(?:[^,(]|\([^)]*\)?)+", text)
            if ",".join(parts) != text or not all(_REQUIREMENT.fullmatch(part.strip()) for part in parts):
                yield Problem(owner.at(path), "This is not a label selector, so the step that uses it fails.")


@rule(
    "warning",
    fix="Use `upgradePolicy.drain` and `upgradePolicy.podDeletion`.",
    source="https://github.com/NVIDIA/gpu-operator/issues/901",
)
def drain_variables_ignored(config: Config) -> Problems:
    """With automatic upgrades, draining is set in the upgrade policy and not on the driver manager."""
    for driver in drivers(config):
        given = {v["name"]: v.get("value") for v in driver["manager.env"] or [] if v["name"] in DRAIN_DEFAULTS}
        names = [name for name, value in given.items() if value and value != DRAIN_DEFAULTS[name]]
        if names and driver.upgrades_automatically:
            message = (
                f"With `autoUpgrade` on, the upgrade policy decides what is evicted, and {names[0]} has no effect."
            )
            yield Problem(driver.at("manager.env"), message)


@rule(
    "warning",
    fix="Set `deleteEmptyDir` if that data may be lost, or leave those pods out with `podSelector`.",
    source="https://github.com/NVIDIA/gpu-operator/issues/367",
)
def drain_blocked_by_empty_dir(config: Config) -> Problems:
    """A drain can deal with pods that have emptyDir volumes."""
    for owner in _automatic(config):
        drain = known(owner["upgradePolicy.drain"] or {})
        if drain.get("enable") and not drain.get("deleteEmptyDir") and not drain.get("podSelector"):
            message = "One pod with an emptyDir volume fails the drain, and leaves its node cordoned."
            yield Problem(owner.at("upgradePolicy.drain.deleteEmptyDir"), message)


@rule("warning", fix="Delete the driver pods yourself after a change.", source=upstream(_CONTROLLER))
def sandbox_stops_auto_upgrade(config: Config) -> Problems:
    """Automatic upgrades are not asked for together with sandbox workloads, which switch them off."""
    for owner in _owners(config):
        if owner.gave(_AUTO) and owner[_AUTO] and not owner.upgrades_automatically:
            yield Problem(owner.at(_AUTO), "With sandbox workloads on, the operator upgrades no driver by itself.")


@rule("warning", fix="Switch `autoUpgrade` on, or delete the pods node by node.", source=_GUIDE, pack="production")
def manual_driver_upgrades(config: Config) -> Problems:
    """A changed driver is rolled out by the operator."""
    for owner in _owners(config):
        if not owner.upgrades_automatically:
            message = "Automatic upgrades are off: after a change the policy is not ready until each pod is deleted."
            yield Problem(owner.at(_AUTO), message)


@rule("warning", fix="Lower `maxUnavailable`, or set `maxParallelUpgrades`.", source=_GUIDE, pack="production")
def driver_upgrade_too_wide(config: Config) -> Problems:
    """A driver upgrade takes no more than `maxUnavailablePercent` of the GPU nodes at once."""
    limit = threshold(config, "maxUnavailablePercent")
    if (wave := config["rollout.wave"]) is not None:
        number, is_percent = count_or_percent(wave)
        nodes = 100 if is_percent or number <= 1 else gpu_nodes(config)
        if share_of(wave, nodes) > share_of(f"{limit}%", nodes):
            yield Problem(
                "rollout.wave", f"A wave takes more than {limit}% of nodes out of service at once.", "Lower it."
            )
    for owner in _automatic(config):
        unavailable, parallel = owner.max_unavailable, owner.max_parallel_upgrades
        number, is_percent = count_or_percent(unavailable)
        if parallel == 1 or number <= (limit if is_percent else 1):
            continue
        nodes = 100 if is_percent and parallel == 0 else gpu_nodes(config)
        if owner.upgrade_width(nodes) > share_of(f"{limit}%", nodes):
            yield Problem(owner.at(_UNAVAILABLE), f"An upgrade evicts the GPU work of over {limit}% of nodes at once.")


@rule("warning", fix="Raise `maxParallelUpgrades` and `maxUnavailable`.", source=_GUIDE, pack="production")
def driver_upgrade_too_slow(config: Config) -> Problems:
    """A driver upgrade takes no more than `maxRolloutWaves` steps."""
    path = "upgradePolicy.maxParallelUpgrades"
    for owner in _automatic(config):
        nodes = owner.most_nodes
        width = owner.upgrade_width(nodes)
        waves = math.ceil(nodes / width) if width else 0
        if waves > threshold(config, "maxRolloutWaves"):
            yield Problem(owner.at(path), f"Upgrading {nodes} nodes, {width} at a time, takes {waves} steps.")


@rule(
    "warning",
    fix="Remove the setting, unless you accept losing those pods or their data.",
    source=_GUIDE,
    pack="production",
)
def upgrade_loses_work(config: Config) -> Problems:
    """A driver upgrade deletes no pod that uses no GPU, no pod without a controller, and no emptyDir data."""
    losses = {"force": "pods that no controller recreates", "deleteEmptyDir": "the data in emptyDir volumes"}
    for owner in _automatic(config):
        drains = owner["upgradePolicy.drain.enable"]
        stages = ["podDeletion", "drain"] if drains else ["podDeletion"]
        for step in stages:
            for key, loss in losses.items():
                path = f"upgradePolicy.{step}.{key}"
                if owner[path]:
                    yield Problem(owner.at(path), f"A driver upgrade deletes {loss}.")
        if drains and not owner["upgradePolicy.drain.podSelector"]:
            fix = "Set `podSelector`, or switch the drain off."
            yield Problem(owner.at("upgradePolicy.drain.enable"), "The drain also evicts pods that use no GPU.", fix)


@rule("warning", fix="Set a timeout.", source=_GUIDE, pack="production")
def upgrade_waits_for_ever(config: Config) -> Problems:
    """Each step of a driver upgrade has a timeout."""
    for owner in _automatic(config):
        defaults = {
            "waitForCompletion": 0 if owner["upgradePolicy.waitForCompletion.podSelector"] else None,
            "drain": 300 if owner["upgradePolicy.drain.enable"] else None,
            "podDeletion": 300,
        }
        for step, default in defaults.items():
            path = f"upgradePolicy.{step}.timeoutSeconds"
            timeout = owner[path]
            if default is not None and (default if timeout is None else timeout) == 0:
                yield Problem(
                    owner.at(path), "One pod that never ends keeps its node cordoned and holds up the other nodes."
                )
