"""gpuop impact"""

from contextlib import closing
from dataclasses import asdict, replace

import click

from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Tree, merge
from pulumi_gpu_operator.fleet.hazards import NodeSet
from pulumi_gpu_operator.gpu.predict.changes import Change
from pulumi_gpu_operator.stack.decision import Live, Verdict, decide
from pulumi_gpu_operator.stack.products import is_network_alone, nic_resources
from pulumi_gpu_operator.stack.usage import Usage

from .inputs import Loaded, fact_options, load, read_once
from .live import cluster_options
from .output import ASSUMED_RELEASE, as_json, echo_json, finish, print_findings


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--format", "form", type=click.Choice(("text", "json")), default="text", show_default=True)
@click.option("--old-release", "--from-release", metavar="VERSION", help="The operator's release for OLD alone.")
@click.option("--new-release", "--to-release", metavar="VERSION", help="The operator's release for NEW alone.")
@click.option("--old-network-release", metavar="VERSION", help="The Network Operator's release for OLD alone.")
@click.option("--new-network-release", metavar="VERSION", help="The Network Operator's release for NEW alone.")
@click.option("--fail-on", type=click.Choice(("hazard",)), help="Exit with 1 for a hazard that `guard.allow` lacks.")
@click.option("--live", is_flag=True, help="Read the cluster, and name the nodes and GPU pods that are affected.")
@cluster_options
@fact_options
def command(
    old: str,
    new: str,
    form: str,
    old_release: str | None,
    new_release: str | None,
    old_network_release: str | None,
    new_network_release: str | None,
    fail_on: str | None,
    live: bool,
    kubeconfig: str | None,
    context: str | None,
    facts: Tree,
) -> None:
    """Say which DaemonSets a change creates, deletes and restarts, and whether it evicts GPU workloads.

    OLD and NEW are the files before and after the change, and an option applies to both unless it names one. A hazard
    is an effect that can harm running workloads. The exit status is 1 if NEW has an error, or, with --fail-on, if the
    change has a hazard.

    \b
    Examples:
      gpuop impact values-old.yaml values-new.yaml --release v26.3.3
      gpuop impact values.yaml values.yaml --old-release v26.3.3 --new-release v26.7.0
      git show HEAD:Pulumi.prod.yaml | gpuop impact - Pulumi.prod.yaml --format json
      gpuop impact old.yaml new.yaml --live --context prod --fail-on hazard
    """
    if (kubeconfig or context) and not live:
        raise click.UsageError("--kubeconfig and --context need --live.")
    read_once(old, new)
    before = _load_side("old", old, facts, old_release, old_network_release)
    after = _load_side("new", new, facts, new_release, new_network_release)
    verdict = decide(before.config, after.config, Live())
    if live:
        usage = _read_usage(kubeconfig, context, verdict.node_sets, nic_resources(before.config, after.config))
        verdict = decide(before.config, after.config, Live(usage))
    sides = {"old": before, "new": after}
    ranges = [finding for finding in before.reading.findings if finding.rule == "nearest-release"]
    # The main release's assumption is told for each side below.
    findings = [each for each in dict.fromkeys([*ranges, *after.check()]) if each.rule != ASSUMED_RELEASE or each.at]
    if form == "json":
        releases = {
            side: {"version": loaded.version, "assumed": loaded.reading.release_is_assumed}
            for side, loaded in sides.items()
        }
        echo_json({**_as_json(verdict, live), "releases": releases})
    else:
        click.echo("\n".join(_as_text(verdict, guarded=after.config.origin == "model")))
    print_findings(_assumed(side, loaded) for side, loaded in sides.items() if loaded.reading.release_is_assumed)
    if fail_on and verdict.hazards and not verdict.allowed:
        findings = [*findings, Finding("guard", "error", (), "This change is a hazard, and --fail-on is `hazard`.")]
    finish(findings)


def _assumed(side: str, loaded: Loaded) -> Finding:
    message = f"{side.upper()} names no release, so {loaded.version} is assumed."
    option = loaded.release_option
    return Finding(ASSUMED_RELEASE, "info", (), message, f"Pass --{option} or --{side}-{option} if it is another.")


def _read_usage(kubeconfig: str | None, context: str | None, node_sets: list[NodeSet], nics: list[str]) -> Usage:
    from pulumi_gpu_operator.cluster.connection import Target, connect
    from pulumi_gpu_operator.cluster.existing import find_existing
    from pulumi_gpu_operator.cluster.jobs import read_usage
    from pulumi_gpu_operator.cluster.kinds import NIC_API, NIC_POLICY_KINDS

    with closing(connect(Target(kubeconfig, context))) as connection:
        # Another cluster would lack the nodes, and every hazard would seem harmless.
        existing = find_existing(connection)
        has_nic_policy = bool(nics) and any(any(connection.list(NIC_API, kind)) for kind in NIC_POLICY_KINDS)
        if not existing.policy and not existing.operator and not has_nic_policy:
            message = f"The cluster at {connection.server} has no GPU Operator, so OLD does not describe it."
            raise refusal(Finding("other-cluster", "error", (), message, "Choose the cluster with --context."))
        return read_usage(connection, node_sets, nics) if node_sets else Usage()


def _load_side(side: str, file: str, facts: Tree, release: str | None, network_release: str | None) -> Loaded:
    """Loads OLD or NEW. A release that is given for this side alone overrides --release and --chart."""
    own: Tree = {}
    options = {}
    if release is not None:
        own |= {"version": release, "chart": None}
        options["--release"] = f"--{side}-release"
    if network_release is not None:
        own["networkOperator"] = {"version": network_release}
        options["--network-release"] = f"--{side}-network-release"
    try:
        # A preset or a toleration derived from the options would be on both sides, and hide an edit that adds it.
        loaded = load([file], merge(facts, own), derive=False)
    except ConfigError as error:
        named = (replace(f, input_path=options.get(f.input_path or "", f.input_path)) for f in error.findings)
        raise refusal(*named) from None
    # An upgrade that reached nothing would read as harmless.
    if release is not None and is_network_alone(loaded.config):
        raise click.UsageError(f"{side.upper()} has only the Network Operator: use --{side}-network-release.")
    if network_release is not None and "networkOperator" not in loaded.config.values:
        raise click.UsageError(f"{side.upper()} has no Network Operator for --{side}-network-release.")
    return loaded


def _as_text(verdict: Verdict, guarded: bool) -> list[str]:
    lines = verdict.effect.lines() or ["No operand changes."]
    for label, colour, findings in (("hazard", "red", verdict.hazards), ("warning", "yellow", verdict.warnings)):
        lines += (f"{click.style(label, fg=colour, bold=True)}: {finding}" for finding in findings)
    if verdict.affected:
        lines.append(verdict.affected.describe())
    if verdict.hazards and verdict.allowed:
        lines.append(f"`guard.allow` holds {verdict.token}, which allows this change.")
    elif verdict.refused and guarded:
        lines.append(f"The guard stops this change, unless `guard.allow` holds {verdict.token}.")
    return lines


def _as_json(verdict: Verdict, live: bool) -> Tree:
    effect = verdict.effect
    return {
        "created": effect.created,
        "deleted": effect.deleted,
        "restarted": list(effect.restarted),
        "evictsGpuWorkloads": effect.evicts_gpu_workloads,
        "nodesAtATime": effect.nodes_at_a_time,
        "changes": [*map(_change, effect.changes), *map(asdict, effect.network)],
        "hazards": list(map(as_json, verdict.hazards)),
        "warnings": list(map(as_json, verdict.warnings)),
        "inferred": list(effect.inferred),
        "token": verdict.token if verdict.hazards else None,
        "affected": _affected(verdict.affected or Usage()) if live else None,
    }


def _affected(usage: Usage) -> Tree:
    return {"nodes": usage.node_names, "gpuPods": [job._asdict() for job in usage.jobs]}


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
