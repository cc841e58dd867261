"""Holds an update, and all that depends on the operator, until the GPUs work."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pulumi

from pulumi_gpu_operator.cluster.connection import Connection
from pulumi_gpu_operator.cluster.kinds import SPEC_KINDS
from pulumi_gpu_operator.cluster.report import Report, redact
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.findings import ConfigError, refusal
from pulumi_gpu_operator.core.kubernetes.units import count_or_percent
from pulumi_gpu_operator.core.tree import Tree, digest, get
from pulumi_gpu_operator.gpu.predict.drivers import drivers as drivers_in_effect

from .configure import Settled
from .guard import Guard
from .hooks import deferred_list, in_thread, resource_of
from .install import Install
from .lone_drivers import LoneDrivers
from .provider import ProviderCluster, object_identity
from .recorded_step import RecordedStep
from .transformed import with_transforms

if TYPE_CHECKING:
    from pulumi_gpu_operator.stack.rollout.progress import Progress

DEFAULT_SECONDS = 1800


class Readiness:
    """After a failed wait, the next update waits again."""

    record: pulumi.Stash
    """Its input is the root resource's `state`, `namespace` and `conditions` when the last wait ended."""

    def __init__(
        self,
        name: str,
        guard: Guard,
        install: Install,
        drivers: LoneDrivers,
        cluster: ProviderCluster,
    ) -> None:
        watched = install.watched()
        self._guard, self._drivers, self._cluster = guard, drivers, cluster
        self._witness = object_identity(watched[-1])
        self._specs = [(item, resource) for item, resource in install.resources if item["kind"] in SPEC_KINDS]
        revisions = deferred_list(lambda: [*map(_revision, watched), *(_revision(each.resource) for each in drivers)])
        # The pools count too, since a change to one may touch only nodes and no custom resource.
        revision = when_resolved(digest, [revisions, guard.config["pools"], *_rollout_of(guard.config)])
        after = deferred_list(lambda: [*install.last, *(each.resource for each in drivers)])
        step = RecordedStep(f"{name}-readiness", revision, self._wait, cluster, after)
        self.record = step.record(f"{name}-status", {"state": None})

    async def _wait(self, args: pulumi.ResourceHookArgs) -> Tree:
        sides = [await guard.settled() for guard in (self._guard, *(each.guard for each in self._drivers))]
        drivers = [spec for side in sides for spec in side.config["nvidiaDrivers"]]
        config = replace(sides[0].config, values={**sides[0].config.values, "nvidiaDrivers": drivers})
        lone_specs = [(each.manifest, each.resource) for each in self._drivers]
        config = await with_transforms(config, [*self._specs, *lone_specs])
        connection = await self._cluster.connection_for_writing(self._witness)
        return await wait_for_gpus(connection, config, sides, resource_of(args))


async def wait_for_gpus(
    connection: Connection, config: Config, sides: list[Settled], resource: pulumi.Resource
) -> Tree:
    """Returns the root resource's status. Causes name images, so the secrets of `sides` are kept out of them."""
    loop = asyncio.get_running_loop()
    secrets = {str(side.at(path)) for side in sides for path in side.secret}

    def say(message: str, lasting: bool) -> None:
        loop.call_soon_threadsafe(lambda: pulumi.log.info(redact(message, secrets), resource, ephemeral=not lasting))

    seconds = config["wait.timeoutSeconds"] or DEFAULT_SECONDS
    try:
        report = await in_thread(_wait, connection, config, seconds, say)
    except ConfigError as error:
        raise refusal(*(replace(each, message=redact(each.message, secrets)) for each in error.findings)) from None
    for finding in report.warnings:
        pulumi.log.warn(redact(str(finding), secrets), resource)
    pulumi.log.info(report.summary(), resource)
    return {"state": report.state, "namespace": report.namespace, "conditions": list(report.conditions)}


def _wait(connection: Connection, config: Config, seconds: float, say: Callable[[str, bool], None]) -> Report:
    from pulumi_gpu_operator.cluster.readiness import wait_until_ready
    from pulumi_gpu_operator.cluster.rollout.controls import abandon

    def show(summary: str) -> None:
        say(summary, False)

    if "rollout" not in config.values:
        if "okeAddons" not in config.values and not _leaves_nodes_to_a_rollout(config):
            # `rollout` may have been removed midway, and its skip labels would stop the operator for good.
            abandon(connection)
        return wait_until_ready(connection, config, seconds, show)

    from pulumi_gpu_operator.cluster.rollout.acceptance import acceptance_for
    from pulumi_gpu_operator.cluster.rollout.loop import ProgressLines, RolloutLoop

    lines = ProgressLines()

    def report(progress: "Progress") -> None:
        new = lines.new_lines(progress)
        for line in new:
            say(line, True)
        if new:
            show(progress.summary())

    rollout = RolloutLoop(connection, report=report, acceptance=acceptance_for(connection, config))
    ready = wait_until_ready(connection, config, seconds, show, roll_out=partial(rollout.run, settle=False))
    rollout.run(time.monotonic() + seconds)
    rollout.finish()
    return ready


def _leaves_nodes_to_a_rollout(config: Config) -> bool:
    """With `maxUnavailable` at zero, the user may be running `gpuop rollout` by hand."""
    return any(count_or_percent(driver.max_unavailable)[0] == 0 for driver in drivers_in_effect(config))


def _rollout_of(config: Config) -> list[Tree]:
    """Empty without `rollout`, so that such a stack keeps the revision that it has stored."""
    return [config["rollout"]] if "rollout" in config.values else []


def _revision(resource: Any) -> pulumi.Output[list[Any]]:
    """Changes when the object is made anew or its spec changes. Unknown in a preview that would create it."""
    both = pulumi.Output.all(resource.id, object_identity(resource)["metadata"])
    return both.apply(lambda known: [get(known[1], key) for key in ("uid", "generation")])
