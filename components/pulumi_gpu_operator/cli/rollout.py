"""gpuop rollout"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import click

from pulumi_gpu_operator.cluster.connection import Connection, connect
from pulumi_gpu_operator.cluster.kubeconfig import Target
from pulumi_gpu_operator.cluster.rollout import controls
from pulumi_gpu_operator.cluster.rollout.acceptance import observed_acceptance, stored_acceptance
from pulumi_gpu_operator.cluster.rollout.loop import FAILED, UNFINISHED, ProgressLines, RolloutLoop, left_out_warning
from pulumi_gpu_operator.core.findings import ConfigError, Finding
from pulumi_gpu_operator.core.kubernetes.units import count_or_percent
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.gpu.model.rollout import Rollout
from pulumi_gpu_operator.stack.rollout.progress import Progress

from .live import cluster_options
from .output import as_json, echo_json, print_findings, table

_LIVE_ROWS = 15
_NODES = click.argument("nodes", nargs=-1, required=True, metavar="NODE...")


@click.group()
def command() -> None:
    """Bring a new driver or MIG layout to the nodes: a canary first, then in waves, with no job evicted.

    `pulumi up` does this when `rollout` is set. These commands watch and steer that rollout, and can also run one on
    an install that Helm made.

    \b
    Examples:
      gpuop rollout status
      gpuop rollout run --wave 10%
      gpuop rollout hold gpu-7
    """


@command.command()
@click.option("--format", "form", type=click.Choice(("text", "json")), default="text", show_default=True)
@cluster_options
def status(form: str, kubeconfig: str | None, context: str | None) -> None:
    """Show each node's state, driver version and blocking pods. Exits with 1 while there is work left."""
    with _cluster(kubeconfig, context) as connection:
        progress, fault = RolloutLoop(connection, acceptance=observed_acceptance(connection)).look()
    findings = [finding for finding in (fault, left_out_warning(progress)) if finding]
    if form == "json":
        echo_json(_as_json(progress, findings))
    else:
        rows = ((node.name, node.pool, node.state, node.version, node.detail) for node in progress.nodes)
        table(("NODE", "POOL", "STATE", "DRIVER", "DETAIL"), rows)
        click.echo(f"\n{progress.summary()} {progress.halt.fix if progress.halt else ''}".rstrip())
        print_findings([fault] if fault else [])
    sys.exit(0 if progress.finished and not fault else 1)


@command.command()
@click.option("--canary", metavar="COUNT", help="How many nodes must pass first, such as 2 or 5%.")
@click.option("--canary-node", "canary_nodes", multiple=True, metavar="NODE", help="A canary by name. May be repeated.")
@click.option("--wave", metavar="COUNT", help="The most nodes out of service at once, such as 4 or 10%.")
@click.option(
    "--evict-after",
    type=click.IntRange(0),
    metavar="SECONDS",
    help="Evict GPU pods that still run this long after their node is cordoned.",
)
@click.option(
    "--node-timeout",
    type=click.IntRange(1),
    metavar="SECONDS",
    help="Fail a node that does not work this long after it was emptied.",
)
@click.option(
    "--timeout", type=click.IntRange(0), metavar="SECONDS", help="Stop after this long. There is no limit by default."
)
@cluster_options
def run(timeout: int | None, kubeconfig: str | None, context: str | None, **options: Any) -> None:
    """Carry the rollout on until it ends. Exits with 1 when a node fails or the time is up.

    It uses the `rollout` settings that `pulumi up` stored in the cluster, or the defaults if there are none. The
    options override them for this run only.
    """
    overrides = _overrides(**options)
    deadline = None if timeout is None else time.monotonic() + timeout
    try:
        with _cluster(kubeconfig, context) as connection, _display() as show:
            loop = RolloutLoop(connection, overrides, show, stored_acceptance(connection))
            progress = loop.run(deadline)
            loop.finish()
    except ConfigError as error:
        if error.findings[0].rule not in (FAILED, UNFINISHED):
            raise
        print_findings(error.findings)
        sys.exit(1)
    except KeyboardInterrupt:
        click.echo(
            "No further node starts. `gpuop rollout run` goes on, and `pause` uncordons waiting nodes.", err=True
        )
        sys.exit(130)
    if warning := left_out_warning(progress):
        print_findings([warning])
    click.echo(progress.summary())


@command.command()
@cluster_options
def pause(kubeconfig: str | None, context: str | None) -> None:
    """Start no further node. Nodes that are changing finish, and those that wait for jobs are uncordoned."""
    with _cluster(kubeconfig, context) as connection:
        controls.pause(connection)
    click.echo("Paused.")


@command.command()
@cluster_options
def resume(kubeconfig: str | None, context: str | None) -> None:
    """End a pause."""
    with _cluster(kubeconfig, context) as connection:
        controls.resume(connection)
    click.echo("Resumed. If neither `pulumi up` nor `gpuop rollout run` is running, start one of them.")


@command.command()
@_NODES
@cluster_options
def hold(nodes: tuple[str, ...], kubeconfig: str | None, context: str | None) -> None:
    """Leave nodes out of this rollout and of later ones."""
    with _cluster(kubeconfig, context) as connection:
        begun = controls.hold(connection, nodes)
    click.echo(f"Held: {', '.join(nodes)}.")
    if begun:
        click.echo(f"The change has begun on {', '.join(begun)}, and runs to its end first.")


@command.command()
@_NODES
@cluster_options
def unhold(nodes: tuple[str, ...], kubeconfig: str | None, context: str | None) -> None:
    """Let held nodes take their turn, and let failed ones try again."""
    with _cluster(kubeconfig, context) as connection:
        controls.unhold(connection, nodes)
    click.echo(f"No longer held: {', '.join(nodes)}. `gpuop rollout run` brings them up to date.")


def _cluster(kubeconfig: str | None, context: str | None) -> closing[Connection]:
    return closing(connect(Target(kubeconfig, context)))


def _overrides(
    canary: str | None,
    canary_nodes: tuple[str, ...],
    wave: str | None,
    evict_after: int | None,
    node_timeout: int | None,
) -> Tree:
    if canary is not None and canary_nodes:
        raise click.UsageError("Give --canary or --canary-node, and not both.")
    settings = {
        "canary": canary,
        "canaryNodes": list(canary_nodes) or None,
        "wave": wave,
        "evictAfterSeconds": evict_after,
        "nodeTimeoutSeconds": node_timeout,
    }
    checked = Rollout.from_tree({key: value for key, value in settings.items() if value is not None}).tree()
    if wave is not None and count_or_percent(wave)[0] == 0:
        raise click.UsageError("--wave must be above zero.")
    return checked


@contextmanager
def _display() -> Iterator[Callable[[Progress], None]]:
    """Lines for a log. In a terminal, the nodes under way are also shown live below them."""
    lines = ProgressLines()

    def stamped(progress: Progress) -> list[str]:
        return [f"{time.strftime('%H:%M:%S')} {line}" for line in lines.new_lines(progress)]

    def log(progress: Progress) -> None:
        for line in stamped(progress):
            click.echo(line, err=True)

    if not sys.stderr.isatty():
        yield log
        return
    from rich import console, live, text

    with live.Live(console=console.Console(stderr=True), transient=True) as screen:

        def show(progress: Progress) -> None:
            for line in stamped(progress):
                screen.console.print(text.Text(line, style="dim"))
            active = [f"  {node}" for node in progress.nodes if node.is_active][:_LIVE_ROWS]
            screen.update(text.Text.assemble((progress.summary(), "bold"), *(f"\n{row}" for row in active)))

        yield show


def _as_json(progress: Progress, findings: list[Finding]) -> Tree:
    return {
        "finished": progress.finished,
        "paused": progress.paused,
        "halted": progress.halt.message if progress.halt else None,
        "counts": progress.counts,
        "nodes": [
            {
                "name": node.name,
                "pool": node.pool,
                "state": node.state,
                "version": node.version,
                "detail": node.detail,
                "pods": [job._asdict() for job in node.jobs],
            }
            for node in progress.nodes
        ],
        "findings": [as_json(finding) for finding in findings],
    }
