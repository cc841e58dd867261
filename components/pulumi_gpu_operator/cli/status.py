"""gpuop status"""

import sys
from contextlib import closing
from dataclasses import asdict

import click

from pulumi_gpu_operator.cluster.connection import connect
from pulumi_gpu_operator.cluster.kubeconfig import Target
from pulumi_gpu_operator.cluster.report import Report
from pulumi_gpu_operator.cluster.status import own_status, status
from pulumi_gpu_operator.core.tree import Tree

from .inputs import fact_options, load
from .live import cluster_options, facts_without_files
from .output import as_json, echo_json, print_findings, table


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--format", "form", type=click.Choice(("text", "json")), default="text", show_default=True)
@cluster_options
@fact_options
def command(files: tuple[str, ...], form: str, kubeconfig: str | None, context: str | None, facts: Tree) -> None:
    """Say whether a live cluster's GPUs work, and if not, why. The exit status is 1 when they do not work.

    With no FILE, the cluster is compared with its own ClusterPolicy. With a FILE, the command also reports where the
    live policy differs from that file, and nodes that advertise less than `gpuop plan` predicts.

    \b
    Examples:
      gpuop status
      gpuop status Pulumi.prod.yaml --context prod --format json
    """
    config = load(files, facts, derive=False).config.plain() if files else None
    with closing(connect(Target(kubeconfig, context))) as connection:
        report = status(connection, config) if config else own_status(connection, facts_without_files(facts))
    if form == "json":
        echo_json(_as_json(report))
    else:
        _print(report)
    sys.exit(0 if report.ready else 1)


def _print(report: Report) -> None:
    if report.operands:
        rows = ((r.name, r.owner.partition("/")[2], f"{r.ready}/{r.wanted}", r.images[0]) for r in report.operands)
        table(("OPERAND", "OWNER", "READY", "IMAGE"), rows)
        click.echo()
    print_findings(report.findings, err=False)
    verdict = report.summary() if report.ready else "Not ready."
    click.secho(verdict, fg="green" if report.ready else "red", bold=True, nl=False)
    click.echo(f" The operator says: {report.state or 'nothing'}.")


def _as_json(report: Report) -> Tree:
    return {
        "ready": report.ready,
        "state": report.state,
        "namespace": report.namespace,
        "conditions": report.conditions,
        "gpuNodes": report.gpu_nodes,
        "allocatable": report.allocatable,
        "operands": [asdict(operand) for operand in report.operands],
        "findings": [{**as_json(cause.finding()), "nodes": cause.nodes} for cause in report.causes],
    }
