"""The guard of a GpuOperator, which also asks the cluster where the state does not tell what runs."""

from dataclasses import replace

import pulumi

from pulumi_gpu_operator.cluster.connection import Connection, identity
from pulumi_gpu_operator.cluster.crds import CrdSet
from pulumi_gpu_operator.cluster.existing import PULUMI_MADE_IT, Existing, find_existing, obstacles
from pulumi_gpu_operator.cluster.kinds import DRIVER_KIND
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import refusal
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet.hazards import ALL_NODES, NodeSet
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.decision import Live
from pulumi_gpu_operator.stack.impact import impact
from pulumi_gpu_operator.stack.stand_ins import NOT_KNOWN

from .configure import Settled
from .expectations import checking
from .gate import Gates
from .guard import ComponentStep, Guard
from .hooks import deferred_list, hooks, in_thread, refusal_ends_the_program, resource_of
from .lone_drivers import LoneDrivers
from .provider import ProviderCluster
from .summary import comparable


class LiveGuard(Guard):
    def __init__(self, name: str, config: Config, cluster: ProviderCluster, drivers: LoneDrivers) -> None:
        Gates.start_provider()
        super().__init__(name, config, cluster=cluster)
        self._cluster, self._drivers = cluster, drivers
        self.has_vouched = False
        """Whether the component's step ran, and could take the state for all that is in this very cluster."""

    def inputs(self) -> Tree:
        names = deferred_list(lambda: sorted(each.manifest["metadata"]["name"] for each in self._drivers))
        return {**super().inputs(), "drivers": names, "provider": self._cluster.identity()}

    def options(self, opts: pulumi.ResourceOptions | None, crds: CrdSet | None = None) -> pulumi.ResourceOptions:
        first_install = hooks("first-install", lambda args: self._before_create(args, crds), in_preview=True)
        bound = pulumi.ResourceHookBinding(before_create=first_install)
        return pulumi.ResourceOptions.merge(super().options(opts), pulumi.ResourceOptions(hooks=bound))

    async def _before_create(self, args: pulumi.ResourceHookArgs, crds: CrdSet | None) -> None:
        self.step, self.has_vouched = ComponentStep(baseline=None), True
        new, takes_over = await self.settled(), bool(self.config["takeOver"])
        # The component may be new only by its name, and Pulumi would then delete the install under the old one.
        with (
            refusal_ends_the_program("The install was refused, so this update deletes nothing."),
            checking("for an existing install", resource_of(args), required=self.enabled or takes_over),
        ):
            # A preview that lacks a value leaves this to the update.
            if new.unknown or (connection := await self._cluster.connection()) is None:
                return
            if "networkOperator" in new.config.values:
                await in_thread(_check_room_for_network, connection, new.config, args.urn)
            existing = await in_thread(_check_room, connection, new.config, crds)
            if takes_over and (running := await _running(connection, new)):
                live = Live(takes_over=True, other_owner=PULUMI_MADE_IT if existing.by_pulumi else None)
                await self.judge(running, new, live, resource_of(args))

    async def _before_update(self, args: pulumi.ResourceHookArgs) -> None:
        old, new = await self._recorded(args), await self.settled()
        live = Live()
        if old and self.enabled:
            with checking("what runs in the cluster", resource_of(args)):
                live = await self._live_facts(args)
                if not _last_update_finished(args) and not live.provider_move:
                    old = await self._after_failure(old, new)
                if old and "networkOperator" in new.config.values.keys() - old.config.values.keys():
                    old = await self._with_existing_network(old, new, args.urn)
        self.step = ComponentStep(old, get(args.old_inputs, "summary"))
        self.has_vouched = _last_update_finished(args)
        # Where nothing of the settings runs, a lone driver still may.
        await self.judge(old or new, new, live, resource_of(args))

    async def _with_existing_network(self, old: Settled, new: Settled, urn: str) -> Settled:
        """For the update that adds the Network Operator, which the cluster may have from someone else."""
        if new.unknown or (connection := await self._cluster.connection()) is None:
            return old
        await in_thread(_check_room_for_network, connection, new.config, urn)
        running = await in_thread(_with_live_network, connection, old.config, new.config)
        return replace(old, config=running or old.config)

    async def _live_facts(self, args: pulumi.ResourceHookArgs) -> Live:
        old, new = args.old_inputs or {}, args.new_inputs or {}
        move = await self._cluster.moved_from(old.get("provider", {}), get(args.old_outputs, "witness"))
        removed = [name for name in old.get("drivers", []) if name not in new.get("drivers", [])]
        return Live(
            provider_move=move,
            removed_drivers={name: await self._nodes_of_driver(name) for name in removed},
            namespace_is_retained="gated" in old and _last_update_finished(args),
        )

    async def _nodes_of_driver(self, name: str) -> NodeSet:
        if (connection := await self._cluster.connection()) is None:
            return ALL_NODES
        driver = await in_thread(connection.get, *DRIVER_KIND, name)
        return NodeSet.labelled(get(driver, "spec.nodeSelector", {}))

    async def _after_failure(self, recorded: Settled, new: Settled) -> Settled | None:
        """What to compare with, when the recorded settings may not have been applied. None where nothing runs."""
        if (connection := await self._cluster.connection()) is None:
            return recorded
        if (running := await _running(connection, recorded, new)) is None:
            return None
        gap = impact(*comparable(running, recorded))
        return running if gap.restarted or gap.created or gap.deleted else recorded


def _last_update_finished(args: pulumi.ResourceHookArgs) -> bool:
    """The engine clears a component's outputs as its update begins. A failure under `--continue-on-error` leaves
    them unknown.
    """
    return isinstance(get(args.old_outputs, "witness"), dict)


def _check_room(connection: Connection, config: Config, crds: CrdSet | None) -> Existing:
    existing = find_existing(connection)
    if found := obstacles(existing, config, render.objects(config)):
        raise refusal(*found)
    if crds:
        crds.plan(connection)
    return existing


def _check_room_for_network(connection: Connection, config: Config, urn: str) -> None:
    from pulumi_gpu_operator.cluster.network.installed import find_network_operator, network_obstacles

    if found := list(network_obstacles(find_network_operator(connection), config, urn)):
        raise refusal(*found)


def _with_live_network(connection: Connection, running: Config | None, wanted: Config) -> Config | None:
    from pulumi_gpu_operator.cluster.network.installed import find_network_operator, with_installed

    installed = find_network_operator(connection)
    return with_installed(running, installed, wanted["networkOperator"]) if installed.exists else running


async def _running(connection: Connection, *sides: Settled) -> Settled | None:
    """What runs of the objects that any of the configurations has."""
    # The readers that it needs are slow to import.
    from pulumi_gpu_operator.cluster.baseline import live_config

    configs = [side.replaced(dict.fromkeys(side.unknown, NOT_KNOWN)) for side in sides]
    objects = {identity(item): item for config in configs for item in render.objects(config)}
    running = await in_thread(live_config, connection, configs[0], list(objects.values()))
    if wanted := next((config for config in configs if "networkOperator" in config.values), None):
        running = await in_thread(_with_live_network, connection, running, wanted)
    return Settled(running) if running else None
