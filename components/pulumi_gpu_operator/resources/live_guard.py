"""The guard of a GpuOperator, which also asks the cluster where the state does not tell what runs."""

import pulumi

from pulumi_gpu_operator.cluster.connection import NO_ACCESS, Connection, identity
from pulumi_gpu_operator.cluster.crds import CrdSet
from pulumi_gpu_operator.cluster.existing import PULUMI_MADE_IT, Existing, find_existing, obstacles
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import ConfigError, refusal
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.stack import render

from .configure import Settled
from .guard import Guard, announce
from .hooks import at_the_end, hooks, in_thread, subject
from .lone_drivers import LoneDrivers
from .provider import ProviderCluster
from .summary import comparable


class LiveGuard(Guard):
    def __init__(self, name: str, config: Config, cluster: ProviderCluster, drivers: LoneDrivers) -> None:
        super().__init__(name, config)
        self._cluster, self._drivers = cluster, drivers
        self._crds: CrdSet | None = None

    def inputs(self) -> Tree:
        names = at_the_end(lambda: sorted(each.manifest["metadata"]["name"] for each in self._drivers))
        return {**super().inputs(), "drivers": names, "provider": self._cluster.aim()}

    def options(self, opts: pulumi.ResourceOptions | None, crds: CrdSet | None = None) -> pulumi.ResourceOptions:
        self._crds = crds
        bound = pulumi.ResourceHookBinding(before_create=hooks("first-install", self._before_create, in_preview=True))
        return pulumi.ResourceOptions.merge(
            super().options(opts), pulumi.ResourceOptions(hooks=bound, depends_on=self._cluster.known())
        )

    async def _before_create(self, args: pulumi.ResourceHookArgs) -> None:
        self.consulted = True
        new = await self.settled()
        try:
            # A preview that lacks a value leaves this to the update.
            if new.unknown or (connection := await self._cluster.connection()) is None:
                return
            existing = await in_thread(self._check_room, connection, new.config)
        except ConfigError as error:
            if self.config["takeOver"] or error.findings[0].rule not in NO_ACCESS:
                raise
            pulumi.log.warn(f"Could not look for an existing install. {error.findings[0].message}", subject(args))
            return
        if self.config["takeOver"] and (live := await self._live(new)):
            self._hazards += [PULUMI_MADE_IT] if existing.by_pulumi else []
            effect = announce(live, new, subject(args))
            if touched := ", ".join([*effect.restarted, *effect.deleted]):
                self._hazards.append(
                    f"These settings differ from the live ones, and would restart or delete {touched}."
                )
            self._stop_hazards(live, new, effect)

    def _check_room(self, connection: Connection, config: Config) -> Existing:
        existing = find_existing(connection)
        if found := obstacles(existing, config, render.objects(config)):
            raise refusal(*found)
        if self._crds:
            self._crds.plan(connection)
        return existing

    async def _before_update(self, args: pulumi.ResourceHookArgs) -> None:
        old, new = args.old_inputs or {}, args.new_inputs or {}
        self._hazards += [
            f"The NvidiaDriver `{name}` has left the program. Its nodes lose their driver and their GPU workloads."
            for name in old.get("drivers", [])
            if name not in new.get("drivers", [])
        ]
        was, witness = old.get("provider", {}), get(args.old_outputs, "witness")
        if self.enabled and (moved := await self._cluster.moved_from(was, witness)):
            self._hazards.append(moved)
        await super()._before_update(args)

    async def _before(self, args: pulumi.ResourceHookArgs) -> Settled | None:
        recorded = await super()._before(args)
        # The engine clears a component's outputs as its update begins. Without them, the record may not have applied.
        finished = "witness" in (args.old_outputs or {})
        if finished or recorded is None or not self.enabled or not await self._connection():
            return recorded
        if (live := await self._live(recorded, await self.settled())) is None:
            # Nothing runs there to be restarted, but a move from elsewhere must still be stopped.
            return recorded if self._hazards else None
        from pulumi_gpu_operator.stack.impact import impact

        gap = impact(*comparable(live, recorded))
        return live if gap.restarted or gap.created or gap.deleted else recorded

    async def _connection(self) -> Connection | None:
        try:
            return await self._cluster.connection()
        except ConfigError:
            return None

    async def _live(self, *sides: Settled) -> Settled | None:
        """What runs of the objects that any of the configurations has."""
        if (connection := await self._connection()) is None:
            return None
        from pulumi_gpu_operator.cluster.baseline import live_config

        configs = [side.replaced(dict.fromkeys(side.unknown, "unknown")) for side in sides]
        objects = {identity(item): item for config in configs for item in render.objects(config)}
        live = await in_thread(live_config, connection, configs[0], list(objects.values()))
        return Settled(live) if live else None
