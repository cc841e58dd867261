"""gpuop check"""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import click

from pulumi_gpu_operator.core.findings import ConfigError, Finding
from pulumi_gpu_operator.core.rules import Pack
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.core.wording import counted
from pulumi_gpu_operator.formats.read.command_line import SeveralInstalls
from pulumi_gpu_operator.formats.read.source import NotOurs
from pulumi_gpu_operator.stack import rules

from .inputs import fact_options, load, with_install
from .output import as_json, echo_json, print_findings


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option("--format", "form", type=click.Choice(["text", "json", "sarif"]), default="text", show_default=True)
@click.option(
    "--pack",
    "packs",
    type=click.Choice(get_args(Pack)),
    multiple=True,
    help="Also apply this pack of rules. Can be repeated.",
)
@click.option("--each", is_flag=True, help="Check each file alone. By default the files merge, as Helm values do.")
@click.option("--show-unchecked", is_flag=True, help="List the rules that could not run, and what each one needs.")
@fact_options
def command(
    files: tuple[str, ...], form: str, packs: tuple[str, ...], each: bool, show_unchecked: bool, facts: Tree
) -> None:
    """Find mistakes before they reach a cluster. An error means that the configuration cannot work.

    \b
    Examples:
      gpuop check values.yaml --release v26.3.3 --platform rke2 --taint sku=gpu:NoSchedule
      gpuop check base.yaml prod.yaml --pack production --nodes 800
      echo 'cluster: {installed: {nfd: true}}' | gpuop check values.yaml --facts -
      gpuop check --each clusters/*/values.yaml --format sarif > gpuop.sarif
    """
    findings, all_read = _check_each(files, facts, packs) if each else (_check(files, facts, packs), True)
    if form == "json":
        echo_json({"findings": list(map(as_json, findings))})
    elif form == "sarif":
        from pulumi_gpu_operator.formats.write.sarif import sarif_log

        echo_json(sarif_log(findings, files[0] if files else "--set", all_read))
    else:
        _print_text(findings, show_unchecked)
    sys.exit(int(any(finding.severity == "error" for finding in findings)) if all_read else 2)


def _check(files: Sequence[str], facts: Tree, packs: Sequence[str]) -> list[Finding]:
    """The findings for every install in the files."""
    try:
        loaded = load(files, facts, derive=False, any_release=True)
    except SeveralInstalls as several:
        if not several.can_read_each or "-" in files:
            raise
        found = (finding for name in several.names for finding in _check(files, with_install(facts, name), packs))
        return list(dict.fromkeys(found))
    return loaded.check([*rules.packs_of(loaded.config), *packs])


def _check_each(files: Sequence[str], facts: Tree, packs: Sequence[str]) -> tuple[list[Finding], bool]:
    """The findings, and whether every file could be read. A file about something else counts as read."""
    if not files:
        raise click.UsageError("--each needs a FILE.")
    findings: list[Finding] = []
    all_read = True
    for file in dict.fromkeys(files):
        try:
            found = _check([file], facts, packs)
        except NotOurs as error:
            found = [replace(finding, rule="not-read", severity="info", fix="") for finding in error.findings]
        except ConfigError as error:
            found, all_read = error.findings, False
        findings += (replace(finding, file=finding.file or file) for finding in found)
    return list(dict.fromkeys(findings)), all_read


def _print_text(findings: list[Finding], show_unchecked: bool) -> None:
    checked = [finding for finding in findings if finding.was_checked]
    unchecked = [finding for finding in findings if not finding.was_checked]
    print_findings(checked, err=False)
    if show_unchecked:
        _print_unchecked(unchecked)
    elif unchecked:
        how_many = counted(len({finding.rule for finding in unchecked}), "rule")
        click.echo(
            f"Not checked: {how_many}, for lack of a fact or a value. Pass --show-unchecked to see what is missing."
        )
    counts = Counter(finding.severity for finding in checked)
    click.echo(f"{counted(counts['error'], 'error')}, {counted(counts['warning'], 'warning')}.")


def _print_unchecked(findings: list[Finding]) -> None:
    rules_by_reason: dict[str, list[str]] = defaultdict(list)
    for finding in findings:
        rules_by_reason[f"{finding.message} {finding.fix}".strip()].append(finding.rule)
    for reason, rule_ids in rules_by_reason.items():
        listed = ", ".join(dict.fromkeys(rule_ids))
        click.echo(f"{reason} {click.style(f'[{listed}]', dim=True)}")
