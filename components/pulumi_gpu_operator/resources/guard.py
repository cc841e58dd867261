"""Stops a harmful change before any object is touched: the component's own step comes before its children's."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pulumi

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.tree import Tree, digest
from pulumi_gpu_operator.stack.rules import check

from .configure import Settled, check_settled, enforce, settle
from .hooks import hooks, once, require_engine, subject
from .summary import comparable, fingerprint, recall, secrets_of, summary_of

if TYPE_CHECKING:
    from pulumi_gpu_operator.stack.impact import Impact


class Guard:
    """Checks a configuration, and gives its component the inputs and options that guard the next change to it."""

    def __init__(self, name: str, config: Config, *, checked: bool = True) -> None:
        require_engine()
        self.config, self._name, self._checked = config, name, checked
        self.enabled = config["guard.enabled"] is not False
        self._seen = enforce(name, check(config)) if checked else []
        self.settled = once(self._settle)
        self._hazards: list[str] = []
        """Those that no comparison of settings shows."""
        self.consulted = False
        """Whether the component had a step of its own in this update."""
        self.baseline: Settled | None = None
        """What that step was judged against."""

    def inputs(self) -> Tree:
        return {"summary": self.derive(summary_of), "secrets": self.derive(secrets_of)}

    def options(self, opts: pulumi.ResourceOptions | None) -> pulumi.ResourceOptions:
        bound = pulumi.ResourceHookBinding(before_update=hooks("guard", self._before_update, in_preview=True))
        return pulumi.ResourceOptions.merge(opts, pulumi.ResourceOptions(hooks=bound))

    def derive(self, compute: Callable[[Settled], Any]) -> pulumi.Output[Any]:
        """An Output computed from the configuration once it has resolved and passed the rules."""

        async def result() -> Any:
            return compute(await self.settled())

        return pulumi.Output.from_input(result())

    async def _settle(self) -> Settled:
        settled = await settle(self.config)
        if self._checked and settled.config is not self.config:
            enforce(self._name, check_settled(settled), self._seen)
        return settled

    async def _before_update(self, args: pulumi.ResourceHookArgs) -> None:
        self.consulted, self.baseline = True, await self._before(args)
        if self.baseline:
            self._judge(self.baseline, await self.settled(), subject(args))

    async def _before(self, args: pulumi.ResourceHookArgs) -> Settled | None:
        """What the update starts from."""
        if (old := await recall(args.old_inputs or {}, self.config)) is None and self.enabled:
            message = "The last update was made by a newer version of this library, so this one cannot be guarded."
            raise refusal(Finding("guard", "error", (), message, "Upgrade, or set `guard.enabled` false for once."))
        return old

    def _judge(self, old: Settled, new: Settled, resource: pulumi.Resource) -> None:
        self._stop_hazards(old, new, announce(old, new, resource))

    def _stop_hazards(self, old: Settled, new: Settled, effect: "Impact") -> None:
        own = list(self._hazards)
        if _deletes_namespace(old.config, new.config):
            own.append("`manage.namespace: skip` would delete the namespace. To keep it, update with `adopt` first.")
        if self.enabled and (effect.hazards or own):
            token = token_of(old, new, effect)
            token = f"change-{digest([token, own])}" if own else token
            self.refuse_unless_allowed(token, [*map(str, effect.hazards), *own])

    def allows(self, token: str) -> bool:
        return token in (self.config["guard.allow"] or [])

    def refuse_unless_allowed(self, token: str, hazards: list[str]) -> None:
        if not self.allows(token):
            fix = f"To allow this one change, add `{token}` to `guard.allow`."
            raise refusal(Finding("guard", "error", (), "\n".join([*hazards, fix])))


def announce(old: Settled, new: Settled, resource: pulumi.Resource) -> "Impact":
    """Logs what a change does, and returns that."""
    from pulumi_gpu_operator.stack.impact import impact

    effect = impact(*comparable(old, new))
    if lines := effect.lines():
        pulumi.log.info("\n".join(lines), resource)
    for warning in effect.warnings:
        pulumi.log.warn(str(warning), resource)
    if new.unknown:
        pulumi.log.warn("Some values are not known yet. `up` judges them before it changes anything.", resource)
    return effect


def token_of(old: Settled, new: Settled, effect: "Impact") -> str:
    from pulumi_gpu_operator.stack.impact import impact

    # Numbered secrets would give each rotation the token of the first.
    return impact(*comparable(old, new, fingerprint)).token if old.secret or new.secret else effect.token


def _deletes_namespace(old: Config, new: Config) -> bool:
    owned = old.origin == "model" and old["manage.namespace"] == "create" and not old["takeOver"]
    return owned and new["manage.namespace"] == "skip"
