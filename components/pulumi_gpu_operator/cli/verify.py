"""gpuop verify"""

import sys
from contextlib import closing

import click

from pulumi_gpu_operator.cluster.connection import connect
from pulumi_gpu_operator.cluster.kubeconfig import Target
from pulumi_gpu_operator.cluster.status import own_config, with_live_namespace
from pulumi_gpu_operator.cluster.verify import run_tests
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.formats.write.junit import junit_xml
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.verify.jobs import priority_class, trial_objects
from pulumi_gpu_operator.stack.verify.plan import plan_from_description
from pulumi_gpu_operator.stack.verify.results import Acceptance, Outcome

from .inputs import fact_options, load
from .live import cluster_options, facts_without_files
from .output import echo_json, echo_yaml, table

_EXIT_STATUS = {Outcome.PASSED: 0, Outcome.FAILED: 1, Outcome.NOT_TESTED: 3}
_COLOURS = {Outcome.PASSED: "green", Outcome.FAILED: "red", Outcome.NOT_TESTED: "yellow"}


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--node", "nodes", multiple=True, metavar="NAME", help="Test only this node. Can be repeated.")
@click.option("--dry-run", is_flag=True, help="Print the tests' objects, and use no cluster.")
@click.option("--format", "form", type=click.Choice(("text", "json", "junit")), default="text", show_default=True)
@cluster_options
@fact_options
def command(
    files: tuple[str, ...],
    nodes: tuple[str, ...],
    dry_run: bool,
    form: str,
    kubeconfig: str | None,
    context: str | None,
    facts: Tree,
) -> None:
    """Run the acceptance tests on a live cluster's GPUs, as Jobs that give way to all other pods.

    The `verify` setting in FILE chooses the tests. Without it, only the CUDA test runs. With no FILE, that test
    uses the validator's image from the cluster's ClusterPolicy.

    \b
    Examples:
      gpuop verify
      gpuop verify Pulumi.prod.yaml --format junit > gpus.xml
      gpuop verify gpus.yaml --dry-run

    Exit status: 0 all passed, 1 a test failed, 2 unreadable input or wrong options, 3 something was not tested.
    """
    if dry_run and (nodes or form == "junit"):
        raise click.UsageError("--dry-run prints objects for made-up nodes, so it takes neither --node nor JUnit.")
    try:
        if dry_run:
            config = _read(files, facts) if files else resolve(GpuOperatorArgs.from_tree(facts_without_files(facts)))
            return _print_objects(config, form)
        acceptance = _run(files, facts, Target(kubeconfig, context), nodes)
    except NotKnown as missing:
        message = f"The tests cannot be planned, since {missing.what} is encrypted or invalid."
        raise refusal(Finding("unknown-value", "error", (), message, "See `gpuop check`.")) from None
    if form == "json":
        echo_json(acceptance.as_json())
    elif form == "junit":
        click.echo(junit_xml(acceptance))
    else:
        _print_table(acceptance)
    sys.exit(_EXIT_STATUS[acceptance.outcome])


def _read(files: tuple[str, ...], facts: Tree) -> Config:
    """A mistake in the input would have other tests run than were meant."""
    loaded = load(files, facts, derive=False)
    errors = [finding for finding in loaded.check() if finding.severity == "error"]
    misread = loaded.reading.findings_for(loaded.config)
    if mistakes := [each for each in errors if each in misread or each.at[:1] == ("verify",)]:
        raise refusal(*mistakes)
    return loaded.config.plain()


def _run(files: tuple[str, ...], facts: Tree, target: Target, nodes: tuple[str, ...]) -> Acceptance:
    given = _read(files, facts) if files else None
    with closing(connect(target)) as connection:
        config = with_live_namespace(connection, given) if given else own_config(connection, facts_without_files(facts))
        if config is None:
            message = f"The cluster at {connection.server} has no ClusterPolicy."
            raise refusal(Finding("resource-missing", "error", (), message, "Name a FILE, or another --context."))
        return run_tests(connection, config, nodes or None, lambda line: click.echo(line, err=True))


def _print_objects(config: Config, form: str) -> None:
    plan = plan_from_description(config)
    objects = [item for trial in plan.trials for item in trial_objects(config, trial, "dry-run")]
    if objects:
        objects.insert(0, priority_class())
    if form == "json":
        echo_json(objects)
    else:
        echo_yaml(*objects)
    for line in (*map(str, plan.decided), *plan.notes):
        click.echo(line, err=True)


def _print_table(acceptance: Acceptance) -> None:
    rows = (
        ("+".join(result.nodes) or "-", result.pool, result.test, result.verdict.outcome, result.verdict.detail)
        for result in acceptance.results
    )
    table(("NODE", "POOL", "TEST", "RESULT", "DETAIL"), rows)
    for result in acceptance.results:
        if result.verdict.log:
            click.echo("\n    ".join((f"\n{result.test} on {result.place}:", *result.verdict.log)))
    click.echo("\n".join(("", *acceptance.notes)))
    click.secho(acceptance.summary(), fg=_COLOURS[acceptance.outcome], bold=True)
