"""gpuop check"""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import click

from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.rules import Pack
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.formats.read import documents
from pulumi_gpu_operator.formats.read.source import Source, bare
from pulumi_gpu_operator.stack import rules
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

from .inputs import fact_options, load, read_once
from .output import as_json, echo_json, print_findings

_DECLARABLE = ("cluster", "checks", "platform", "pools", "infrastructure")
_MOST_NAMED = 3


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--format", "form", type=click.Choice(["text", "json", "sarif"]), default="text", show_default=True)
@click.option("--pack", "packs", type=click.Choice(get_args(Pack)), multiple=True, help="Apply this pack too. Repeats.")
@click.option("--each", is_flag=True, help="Check each file alone, instead of laying them over each other.")
@click.option(
    "--facts",
    "facts_file",
    metavar="FILE",
    help=f"What Helm values and manifests cannot hold, waivers included, under the keys {', '.join(_DECLARABLE)}.",
)
@fact_options
def command(
    files: tuple[str, ...], form: str, packs: tuple[str, ...], each: bool, facts_file: str | None, facts: Tree
) -> None:
    """Find mistakes before they reach a cluster. An error means that the configuration cannot work.

    \b
    Examples:
      gpuop check values.yaml --release v26.3.3 --platform rke2 --taint sku=gpu:NoSchedule
      gpuop check base.yaml prod.yaml --pack production --nodes 800
      echo 'cluster: {installed: {nfd: true}}' | gpuop check values.yaml --facts -
      gpuop check --each clusters/*/values.yaml --format sarif > gpuop.sarif
    """
    read_once(*files, facts_file)
    checker = _Checker(facts, _read_facts(facts_file) if facts_file else Source({}), packs)
    findings, all_read = checker.each(files) if each else (checker.together(files), True)
    if form == "json":
        echo_json({"findings": list(map(as_json, findings))})
    elif form == "sarif":
        from .sarif import sarif_log

        echo_json(sarif_log(findings, files[0], all_read))
    else:
        _print_text(findings)
    sys.exit(int(any(finding.severity == "error" for finding in findings)) if all_read else 2)


def _read_facts(file: str) -> Source:
    source, *others = documents.load(file) or [Source({}, file)]
    if others or not isinstance(source.tree, dict) or source.tree.keys() - _DECLARABLE:
        raise source.unreadable(f"Must be one map, with no other keys than {', '.join(_DECLARABLE)}.")
    try:
        GpuOperatorArgs.from_tree(bare(source.tree))
    except ConfigError as error:
        raise refusal(*(source.at(finding.at).place(finding) for finding in error.findings)) from None
    return source


@dataclass(frozen=True)
class _Checker:
    options: Tree
    declared: Source
    packs: Sequence[str]

    def together(self, files: Sequence[str]) -> list[Finding]:
        loaded = load(files, bare(self.declared.tree) | self.options, derive=False, any_release=True)
        findings = loaded.check([*rules.packs_of(loaded.config), *self.packs])
        return [self._placed(finding, loaded.config.origin == "model") for finding in findings]

    def each(self, files: Sequence[str]) -> tuple[list[Finding], bool]:
        """The findings, and whether every file could be read."""
        findings: list[Finding] = []
        all_read = True
        for file in dict.fromkeys(files):
            try:
                found = self.together([file])
            except ConfigError as error:
                found, all_read = error.findings, False
            findings += (replace(finding, file=finding.file or file) for finding in found)
        return list(dict.fromkeys(findings)), all_read

    def _placed(self, finding: Finding, holds_facts: bool) -> Finding:
        if finding.at and finding.at[0] in self.declared.tree and finding.at[0] not in self.options:
            return self.declared.at(finding.at).place(replace(finding, input_path=None))
        if not holds_facts and finding.fix.startswith("Declare `cluster."):
            return replace(finding, fix="Declare it in a file given to --facts.")
        return finding


def _print_text(findings: list[Finding]) -> None:
    checked = [finding for finding in findings if finding.was_checked]
    print_findings(checked, err=False)
    waiting: dict[str, dict[str, None]] = defaultdict(dict)
    for finding in findings:
        if not finding.was_checked:
            waiting[f"{finding.message} {finding.fix}".strip()][finding.rule] = None
    for reason, ids in waiting.items():
        more = f" and {len(ids) - _MOST_NAMED} more" if len(ids) > _MOST_NAMED else ""
        click.secho(f"{reason} [{', '.join(list(ids)[:_MOST_NAMED])}{more}]", dim=True)
    counts = Counter(finding.severity for finding in checked)
    click.echo(", ".join(f"{counts[kind]} {kind}{'s' * (counts[kind] != 1)}" for kind in ("error", "warning")) + ".")
