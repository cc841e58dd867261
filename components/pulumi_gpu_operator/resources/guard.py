"""Stops a harmful change before any object is touched: the component's own step comes before its children's."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import pulumi

from pulumi_gpu_operator.clouds.predict import machine
from pulumi_gpu_operator.cluster.connection import NO_ACCESS, Connection
from pulumi_gpu_operator.cluster.jobs import read_usage
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.fleet.clouds import cloud_of
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.stack.decision import Live, Verdict, decide
from pulumi_gpu_operator.stack.products import nic_resources
from pulumi_gpu_operator.stack.rules import check

from .configure import Settled, check_settled, enforce, settle
from .gate import cluster_is_chosen
from .hooks import hooks, in_thread, once, require_engine, resource_of
from .provider import ProviderCluster
from .summary import comparable, recall, secrets_of, summary_of

_NOT_READ = "The cluster was not read. `gpuop impact --live` names the nodes and GPU pods that a change affects."


class ComponentStep(NamedTuple):
    """The component's own step in this update, which has judged the settings."""

    baseline: Settled | None
    """What they were compared with. None for a new install."""
    recorded_summary: str | None = None
    """The settings of the last update, whether or not it finished."""


class Guard:
    """Checks a configuration, and gives its component the inputs and options that guard the next change to it."""

    writes_to_its_cluster: ClassVar[bool] = True
    """Whether the change goes through the Kubernetes provider, and so to the very cluster that the guard reads."""

    def __init__(
        self, name: str, config: Config, *, checked: bool = True, cluster: ProviderCluster | None = None
    ) -> None:
        """Without `cluster`, a refusal names no pods and every hazard needs its token."""
        require_engine()
        self.config, self._name, self._checked, self._usage_source = config, name, checked, cluster
        self.enabled = config["guard.enabled"] is not False
        self._seen = enforce(name, check(config)) if checked else []
        self.settled = once(self._settle)
        self.step: ComponentStep | None = None

    @cached_property
    def stored_form(self) -> dict[str, pulumi.Output[Any]]:
        """The configuration as the state holds it, and as `recall` reads it."""
        return {"summary": self.derive(summary_of), "secrets": self.derive(secrets_of)}

    def inputs(self) -> Tree:
        return dict(self.stored_form)

    def options(self, opts: pulumi.ResourceOptions | None) -> pulumi.ResourceOptions:
        bound = pulumi.ResourceHookBinding(before_update=hooks("guard", self._before_update, in_preview=True))
        provider_known = self._usage_source.settings_dependency() if self._usage_source else None
        return pulumi.ResourceOptions.merge(opts, pulumi.ResourceOptions(hooks=bound, depends_on=provider_known))

    def derive(self, compute: Callable[[Settled], Any]) -> pulumi.Output[Any]:
        """An Output computed from the configuration once it has resolved and passed the rules."""

        async def result() -> Any:
            return compute(await self.settled())

        return pulumi.Output.from_input(result())

    async def judge(
        self, old: Settled, new: Settled, live: Live, resource: pulumi.Resource, origin: str = ""
    ) -> Verdict:
        """Logs what the change does, and raises if it is refused. `origin` tells a refusal where the change is from."""
        sides = comparable(old, new)
        verdict, affected = decide(*sides, live), ""
        # After a provider has moved, the jobs at risk are in a cluster that it no longer leads to.
        if verdict.node_sets and not live.provider_move:
            verdict, affected = await self._with_usage(verdict, sides, live)
        _announce(verdict, affected, resource, self._as_written)
        if new.unknown:
            pulumi.log.warn("Some values are not known yet. `up` judges them before it changes anything.", resource)
        if verdict.refused:
            raise _refusal(verdict, affected, origin, self._as_written)
        return verdict

    def _as_written(self, text: str) -> str:
        """With the paths of settings as this component's arguments have them."""
        return text

    async def _with_usage(self, verdict: Verdict, sides: tuple[Config, Config], live: Live) -> tuple[Verdict, str]:
        """The verdict once the cluster's nodes and pods are known, and the text that names them."""
        try:
            connection = await self._connection()
            if connection is None:
                return verdict, _NOT_READ
            usage = await in_thread(read_usage, connection, verdict.node_sets, nic_resources(*sides))
        except ConfigError as error:
            if error.findings[0].rule not in NO_ACCESS:
                raise
            return verdict, f"The nodes and GPU pods that this affects could not be read. {error.findings[0].message}"
        informed = decide(*sides, replace(live, usage=usage, usage_is_certain=self.writes_to_its_cluster))
        return informed, informed.affected.describe() if informed.affected else ""

    async def _connection(self) -> Connection | None:
        return await self._usage_source.connection() if self._usage_source else None

    async def _settle(self) -> Settled:
        settled = await settle(self.config)
        if self._checked and settled.config is not self.config:
            enforce(self._name, check_settled(settled), self._seen)
        return settled

    async def _before_update(self, args: pulumi.ResourceHookArgs) -> None:
        old, new = await self._recorded(args), await self.settled()
        self.step = ComponentStep(old)
        if old and self._answers_for(old, new):
            await self.judge(old, new, Live(), resource_of(args))

    def _answers_for(self, old: Settled, new: Settled) -> bool:
        return True

    async def _recorded(self, args: pulumi.ResourceHookArgs) -> Settled | None:
        """The last update's configuration."""
        if (old := await recall(args.old_inputs or {}, self.config)) is None and self.enabled:
            message = "The last update was made by a newer version of this library, so this one cannot be guarded."
            raise refusal(Finding("guard", "error", (), message, "Upgrade, or set `guard.enabled` false for once."))
        return old


class DriverGuard(Guard):
    """For a lone NvidiaDriver, which is judged as the only one of an operator."""

    def _as_written(self, text: str) -> str:
        return text.replace("nvidiaDrivers[0].", "")


class CloudGuard(Guard):
    """For what a cloud's API changes. It names the pods of a cluster that the user has chosen, but waives no token."""

    writes_to_its_cluster = False

    async def _connection(self) -> Connection | None:
        return await super()._connection() if self._cluster_is_meant() else None

    def _cluster_is_meant(self) -> bool:
        return self._usage_source is not None and cluster_is_chosen(self._usage_source.component)


class PoolGuard(CloudGuard):
    """Nodes change before the operator does, or in another stack, so its guard would come too late for them.

    This one judges the whole description too, so that one token serves both, but only when its own pools change.
    """

    def __init__(
        self, name: str, config: Config, only: str | None = None, *, cluster: ProviderCluster | None = None
    ) -> None:
        """With `only`, it guards that pool. Without, it guards all those of a `deploy`."""
        super().__init__(name, config, checked=False, cluster=cluster)
        self._only = only

    def _cluster_is_meant(self) -> bool:
        deploys_operator = self._only is None and not self.config.gave("okeAddons")
        return deploys_operator or super()._cluster_is_meant()

    def _answers_for(self, old: Settled, new: Settled) -> bool:
        before, after = (
            [(pool, machine(config, pool)) for pool in config["pools"] if self._is_mine(pool)]
            for config in comparable(old, new)
        )
        return before != after

    def _is_mine(self, pool: ResolvedPool) -> bool:
        return bool(cloud_of(pool)) and self._only in (None, pool["name"])


def _announce(verdict: Verdict, affected: str, resource: pulumi.Resource, as_written: Callable[[str], str]) -> None:
    if lines := verdict.effect.lines():
        pulumi.log.info(as_written("\n".join(lines)), resource)
    warnings = list(map(str, verdict.warnings))
    if not verdict.refused:
        warnings += [*map(str, verdict.hazards), affected]
    for warning in filter(None, warnings):
        pulumi.log.warn(as_written(warning), resource)


def _refusal(verdict: Verdict, affected: str, origin: str, as_written: Callable[[str], str]) -> ConfigError:
    lines = [*map(str, verdict.hazards), origin, affected]
    if verdict.diff:
        lines += ["Settings that change:", *(f"  {line}" for line in verdict.diff)]
    lines.append(f"To allow this one change, add `{verdict.token}` to `guard.allow`.")
    return refusal(Finding("guard", "error", (), as_written("\n".join(filter(None, lines)))))
