"""gpuop impact"""

from dataclasses import replace

import click

from pulumi_gpu_operator.core.findings import ConfigError, refusal
from pulumi_gpu_operator.core.tree import Tree, merge
from pulumi_gpu_operator.gpu.predict.changes import Change
from pulumi_gpu_operator.stack.impact import Impact, impact

from .inputs import Loaded, fact_options, load, read_once
from .output import as_json, echo_json, finish


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--format", "form", type=click.Choice(("text", "json")), default="text", show_default=True)
@click.option("--old-release", "--from-release", metavar="VERSION", help="OLD's release, where it is not NEW's.")
@click.option("--new-release", "--to-release", metavar="VERSION", help="NEW's release, where it is not OLD's.")
@fact_options
def command(old: str, new: str, form: str, old_release: str | None, new_release: str | None, facts: Tree) -> None:
    """Say which DaemonSets a change creates, deletes and restarts, and whether it evicts GPU workloads.

    The other options apply to both files. The exit status is 1 only for errors in NEW, not for hazards.

    \b
    Examples:
      gpuop impact values-old.yaml values-new.yaml --release v26.3.3
      gpuop impact values.yaml values.yaml --old-release v26.3.3 --new-release v26.7.0
      git show HEAD:Pulumi.prod.yaml | gpuop impact - Pulumi.prod.yaml --format json
    """
    read_once(old, new)
    before, after = _side(old, facts, "--old-release", old_release), _side(new, facts, "--new-release", new_release)
    effect, findings = impact(before.config, after.config), after.check()
    if form == "json":
        echo_json(_as_json(effect))
    else:
        click.echo("\n".join(_as_text(effect, guarded=after.config.origin == "model")))
    finish(findings)


def _side(file: str, facts: Tree, option: str, release: str | None) -> Loaded:
    """A release of its own takes the place of both --release and --chart."""
    own = {} if release is None else {"version": release, "chart": None}
    try:
        # A preset or a toleration derived from the options would be on both sides, and hide an edit that adds it.
        return load([file], merge(facts, own), derive=False)
    except ConfigError as error:
        named = (replace(f, spelt=option) if own and f.spelt == "--release" else f for f in error.findings)
        raise refusal(*named) from None


def _as_text(effect: Impact, guarded: bool) -> list[str]:
    lines = effect.lines() or ["No operand changes."]
    for label, colour, findings in (("hazard", "red", effect.hazards), ("warning", "yellow", effect.warnings)):
        lines += (f"{click.style(label, fg=colour, bold=True)}: {finding}" for finding in findings)
    if effect.hazards and guarded:
        lines.append(f"The guard stops this change, unless `guard.allow` holds {effect.token}.")
    return lines


def _as_json(effect: Impact) -> Tree:
    return {
        "created": effect.created,
        "deleted": effect.deleted,
        "restarted": list(effect.restarted),
        "evictsGpuWorkloads": effect.evicts_gpu_workloads,
        "nodesAtATime": effect.nodes_at_a_time,
        "changes": [_change(change) for change in effect.changes],
        "hazards": list(map(as_json, effect.hazards)),
        "warnings": list(map(as_json, effect.warnings)),
        "inferred": list(effect.inferred),
        "token": effect.token if effect.hazards else None,
    }


def _change(change: Change) -> Tree:
    return {
        "action": change.action,
        "kind": change.workload.kind,
        "name": change.workload.name,
        "owner": change.workload.owner,
        "causes": change.paths,
        "certain": change.certain,
        "pace": str(change.pace) if change.pace else None,
    }
