"""gpuop explain"""

import textwrap

import click

from pulumi_gpu_operator.core.findings import ConfigError, Finding, nearest, refusal
from pulumi_gpu_operator.core.model.fields import Field, Shape, describe, field_named, fields, walk
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import dotted, get
from pulumi_gpu_operator.formats.read.helm.spelling import to_model
from pulumi_gpu_operator.formats.write.reference import field_facts, rule_entries, type_name
from pulumi_gpu_operator.gpu.chart import IN_THE_MODEL, OWN_KEYS
from pulumi_gpu_operator.gpu.model.sections import SECTIONS
from pulumi_gpu_operator.gpu.releases import DEFAULT_RELEASE, RELEASES
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.notices import NOTICES
from pulumi_gpu_operator.stack.resolve.defaults import defaults

from .output import table


@click.command()
@click.argument("subject", required=False, metavar="[FIELD-OR-RULE]")
@click.option(
    "--release", "version", default=DEFAULT_RELEASE, show_default=True, help="The release whose defaults to show."
)
def command(subject: str | None, version: str) -> None:
    """Describe a setting, a key of NVIDIA's chart, or a finding by the id that is shown in its brackets.

    With no argument, the command lists the top-level settings. `gpuop explain rules` lists the rules.

    \b
    Examples:
      gpuop explain driver.upgradePolicy.drain
      gpuop explain driver.version --release v25.10.1
      gpuop explain precompiled-needs-branch
    """
    try:
        release = RELEASES.release(version)
    except ConfigError as error:
        raise click.BadParameter(error.findings[0].message, param_hint="--release") from None
    notices = {name: (text, where) for where, texts in NOTICES.items() for name, text in texts.items()}
    if subject is None:
        click.echo(f"{describe(GpuOperatorArgs)}\n")
        _list_fields(Shape("object", GpuOperatorArgs))
    elif trail := _fields_along(subject) or _fields_along(dotted(to_model(tuple(subject.split("."))))):
        _explain_field(trail, release)
    elif subject == "rules":
        table(("RULE", "PACK", "SEVERITY", "WHAT MUST HOLD"), (entry[:4] for entry in rule_entries().values()))
    elif len(full_paths := _paths_ending_in(subject)) == 1:
        _explain_field(_fields_along(full_paths[0]), release)
    elif entry := rule_entries().get(subject):
        click.echo(f"{click.style(entry.id, bold=True)}  {entry.severity} in {entry.pack}\n")
        _paragraphs(entry.summary, entry.fix and f"Fix: {entry.fix}", entry.source and f"Source: {entry.source}")
    elif subject in notices:
        click.echo(f"{click.style(subject, bold=True)}\n")
        _paragraphs(*notices[subject])
    elif subject in OWN_KEYS:
        click.echo(f"{click.style(subject, bold=True)}  a key of NVIDIA's chart\n")
        _paragraphs(IN_THE_MODEL[subject.rpartition(".")[2]])
    else:
        guesses = full_paths[:5]
        if not guesses and (closest := nearest(subject, [*_paths(), *rule_entries(), *notices])):
            guesses = [closest]
        listed = " or ".join(f"`{name}`" for name in guesses)
        fix = (
            f"Did you mean {listed}?"
            if listed
            else "`gpuop explain` lists the fields, and `gpuop explain rules` the rules."
        )
        raise refusal(Finding("unknown-field", "error", (subject,), "There is no such field or rule.", fix))


def _paths() -> list[str]:
    return [dotted(tuple(step for step in path if step not in (0, "*"))) for path, _ in walk(GpuOperatorArgs)]


def _paths_ending_in(subject: str) -> list[str]:
    """The shortest paths with that ending, those of the ClusterPolicy before the others."""
    paths = [path for path in _paths() if path.endswith(f".{subject}")]
    ranks = {path: (path.partition(".")[0] not in SECTIONS, path.count(".")) for path in paths}
    return [path for path, rank in ranks.items() if rank == min(ranks.values())]


def _fields_along(subject: str) -> list[Field]:
    """The fields along a path, which may be in either spelling, start with `spec.` and hold list indexes."""
    trail: list[Field] = []
    shape = Shape("object", GpuOperatorArgs)
    for step in subject.removeprefix("spec.").split("."):
        field = next(filter(None, (field_named(model, step.partition("[")[0]) for model in shape.models)), None)
        if field is None:
            return []
        trail.append(field)
        shape = field.shape
    return trail


def _explain_field(trail: list[Field], release: Release) -> None:
    field, path = trail[-1], tuple(step.alias for step in trail)
    click.echo(f"{click.style(dotted(path), bold=True)}  {type_name(field.shape)}")
    click.echo(f"Python: {'.'.join(step.name for step in trail)}\n")
    values = defaults(release, {})
    if path[0] == "networkOperator":
        from pulumi_gpu_operator.network.releases import DEFAULT_NETWORK_RELEASE, NETWORK_RELEASES

        release = NETWORK_RELEASES.release(DEFAULT_NETWORK_RELEASE)
        values = {"networkOperator": release.defaults}
    default = None if field.shape.model else get(values, path)
    _paragraphs(field.description, *field_facts(field, default, f" in {release.version}"))
    _list_fields(field.shape)


def _list_fields(shape: Shape) -> None:
    for model in shape.models:
        rows = [(key, type_name(field.shape), field.description) for key, field in fields(model).items()]
        click.echo()
        table(("FIELD", "TYPE", "MEANING"), rows)


def _paragraphs(*texts: str) -> None:
    for text in filter(None, texts):
        click.echo(textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False))
