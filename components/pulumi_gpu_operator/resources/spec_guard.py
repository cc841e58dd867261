"""Guards what the settings do not show of a spec's change: that of a transform, of `--target`, or of a hand edit."""

from dataclasses import replace
from typing import Any

import pulumi

from pulumi_gpu_operator.cluster.kinds import NIC_POLICY_KINDS, SPEC_KINDS
from pulumi_gpu_operator.cluster.takeover import CHART_LABEL_PATHS
from pulumi_gpu_operator.core.deferred import is_output
from pulumi_gpu_operator.core.tree import Tree, copied, get, int_if_whole, map_scalars, merge, remove
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.decision import Live

from .configure import Settled
from .guard import Guard
from .hooks import hooks, resource_of, value_of
from .objects import Adjustment, Draft, immutable, place
from .pulumi_internals import registered


def guard_specs(guard: Guard) -> Adjustment:
    def adjust(draft: Draft) -> None:
        if draft.kind in (*SPEC_KINDS, *NIC_POLICY_KINDS) and guard.enabled:
            bound = hooks("guard", lambda args: _judge(guard, draft, args), in_preview=True)
            draft.add(hooks=pulumi.ResourceHookBinding(before_update=bound))
        if draft.kind == "NVIDIADriver" and pulumi.runtime.is_dry_run():
            # At the top level, where the SDK leaves out a None. In an annotation it would send a null.
            replaced = pulumi.Output.from_input(_unknown_if_replaced(guard, draft))
            draft.manifest = {**draft.manifest, "awaitsDeletion": replaced}

    return adjust


async def _unknown_if_replaced(guard: Guard, draft: Draft) -> Any:
    """An unknown input keeps a preview from trying the new driver against the old one, which the server refuses."""
    assert draft.opts.parent
    await registered(draft.opts.parent)
    baseline = guard.step.baseline if guard.step else None
    recorded = baseline.config["nvidiaDrivers"] if baseline else []
    olds = (immutable(spec) for spec in recorded if spec["name"] == draft.name)
    return pulumi.UNKNOWN if any(old != immutable(draft.manifest["spec"]) for old in olds) else None


async def _judge(guard: Guard, draft: Draft, args: pulumi.ResourceHookArgs) -> None:
    settled = await guard.settled()
    given = [get(item, "spec") for item in (args.old_inputs, draft.manifest, args.new_inputs)]
    specs = await value_of(given)
    # A preview that lacks a value leaves this to the update. An import records no spec, and the takeover judged it.
    if settled.unknown or specs is None or specs[0] is None:
        return
    old, rendered, sent = specs
    judged = _judged_spec(guard, draft, old)
    before = copied(old) if judged is None else _caught_up(old, judged, rendered, sent)
    for path in CHART_LABEL_PATHS:
        if get(sent, path[1:]) is None:
            # A takeover leaves this label where it is.
            remove(before, path[1:])
    if before == sent:
        return
    start, end = (_with(settled, draft, _patch(rendered, spec)) for spec in (before, sent))
    # A hook gets a spec that has any secret as one secret Output, which does not tell the secret parts from the rest.
    live = Live(unmarked_secrets=any(map(is_output, given)))
    origin = f"The {draft.kind} gets this change from a transform, `--target`, a second try or an undone hand edit."
    await guard.judge(start, end, live, resource_of(args), origin)


def _judged_spec(guard: Guard, draft: Draft, old: Tree) -> Tree | None:
    """The object's spec as the component's own step took it to be. None where that step did not judge it."""
    if guard.step is None:
        return None
    baseline = guard.step.baseline
    if baseline is None or baseline.config.origin != "model":
        return old
    objects = (item for item in render.objects(baseline.config) if item["kind"] == draft.kind)
    return next((item["spec"] for item in objects if item["metadata"]["name"] == draft.name), None)


def _caught_up(old: Any, judged: Any, rendered: Any, sent: Any) -> Any:
    """`old`, with the changes from `judged` to `rendered` made already, so that none needs two tokens."""
    if not (isinstance(old, dict) and isinstance(sent, dict)):
        return rendered if old == judged and old != sent else old
    values = {key: _caught_up(*(get(spec, (key,)) for spec in (old, judged, rendered, sent))) for key in old | sent}
    return {key: value for key, value in values.items() if value is not None}


def _patch(start: Any, end: Any) -> Any:
    """What `merge` needs to get from one to the other."""
    if not (isinstance(start, dict) and isinstance(end, dict)):
        return map_scalars(end, int_if_whole)
    return {key: _patch(start.get(key), end.get(key)) for key in start | end if start.get(key) != end.get(key)}


def _with(settled: Settled, draft: Draft, patch: Tree) -> Settled:
    values = settled.config.values
    if draft.kind in NIC_POLICY_KINDS:
        # Its spec is not in the form of the settings, so it is judged as an object of its own.
        policy = next(item for item in render.objects(settled.config) if place(item) == place(draft.manifest))
        values = merge(values, {"networkOperator": None, "overrides": None})
        patch = {"extraObjects": [merge(policy, {"spec": patch})]}
    if draft.kind == "NVIDIADriver":
        drivers = [merge(each, patch) if each["name"] == draft.name else each for each in values["nvidiaDrivers"]]
        patch = {"nvidiaDrivers": drivers}
    changed = Settled(replace(settled.config, values=merge(values, patch)))
    return replace(changed, secret=tuple(path for path in settled.secret if changed.at(path) is not None))
