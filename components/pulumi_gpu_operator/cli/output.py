"""Results go to standard output and all else to standard error; in colour on a terminal, plain in a pipe."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

import click

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.tree import Tree, without_empty

ASSUMED_RELEASE = "assumed-release"
_COLOURS = {"error": "red", "warning": "yellow", "info": "blue"}


def describe(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.file, finding.line) if part)
    severity = click.style(finding.severity, fg=_COLOURS[finding.severity], bold=True)
    path = click.style(finding.path, bold=True) if finding.path else ""
    head = ": ".join(filter(None, (place, severity, path)))
    rule = click.style(f"[{finding.rule}]", dim=True)
    text = "\n".join(filter(None, (f"{head} {rule}", finding.message, finding.fix)))
    return text.replace("\n", "\n    ")


def print_findings(findings: Iterable[Finding], err: bool = True) -> None:
    for finding in findings:
        click.echo(describe(finding), err=err)


def finish(findings: Iterable[Finding]) -> NoReturn:
    """Prints the errors, the warnings and any assumed release, and exits with 1 if there is an error."""
    notable = [finding for finding in findings if finding.severity != "info" or finding.rule == ASSUMED_RELEASE]
    print_findings(notable)
    sys.exit(1 if any(finding.severity == "error" for finding in notable) else 0)


def as_json(finding: Finding) -> Tree:
    told = {key: getattr(finding, key) for key in ("rule", "severity", "path", "message", "fix")}
    return told | without_empty({"file": finding.file, "line": finding.line})


def echo_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2, ensure_ascii=False))


def echo_yaml(*documents: Any) -> None:
    from pulumi_gpu_operator.core.yaml_text import dump_yaml

    click.echo(dump_yaml(*documents), nl=False)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    if sys.stdout.isatty():
        return _rich_table(headers, cells, title)
    widths = [max(map(len, column)) for column in zip(headers, *cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (headers, *cells))
    return click.echo("\n".join(filter(None, (title, *lines))))


def _rich_table(headers: Sequence[str], cells: list[list[str]], title: str) -> None:
    from rich import box, console, table, text

    drawn = table.Table(*headers, title=title or None, title_justify="left", box=box.SIMPLE_HEAD, header_style="bold")
    for row in cells:
        drawn.add_row(*map(text.Text, row))
    console.Console().print(drawn)
