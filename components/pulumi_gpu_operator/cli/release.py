"""gpuop release"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from pulumi_gpu_operator.core.catalog import ADDED_FOLDER, added_folder, is_version, with_v
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.formats.read.helm.chart import NVIDIA_REPOSITORY, pull_chart, unreadable_chart
from pulumi_gpu_operator.formats.read.helm.chart_release import added_content, file_text
from pulumi_gpu_operator.gpu.releases import DEFAULT_RELEASE, RELEASES

from .output import print_findings, table


@click.group()
def command() -> None:
    """List the operator's releases, or add one that this library does not ship."""


@command.command("list")
def list_releases() -> None:
    """List the releases that are shipped, and those that this project has added."""
    rows = []
    for version in RELEASES.versions():
        origin = "shipped" if version in RELEASES.shipped_versions() else "added"
        rows.append((version, f"{origin}, the default" if version == DEFAULT_RELEASE else origin))
    table(("RELEASE", "ORIGIN"), rows)


@command.command()
@click.argument("wanted", metavar="VERSION-OR-CHART")
@click.option("--repo", default=NVIDIA_REPOSITORY, show_default=True, help="The Helm repository to pull VERSION from.")
@click.option("--force", is_flag=True, help="Replace a file that differs.")
def add(wanted: str, repo: str, force: bool) -> None:
    """Write a release's file from NVIDIA's chart into this project, and print its path. Needs helm.

    Commit the file. Programs, packs and commands in the project then know the release, with no network and no helm.

    \b
    Examples:
      gpuop release add v26.7.3
      gpuop release add gpu-operator-v26.7.3.tgz
    """
    if is_version(wanted) and with_v(wanted) in RELEASES.shipped_versions() and not Path(wanted).exists():
        click.echo(f"This library ships {with_v(wanted)}, so there is nothing to add.", err=True)
        return
    try:
        content = _generate(wanted, repo)
    except ConfigError as error:
        raise refusal(*(replace(finding, at=()) for finding in error.findings)) from None
    version = content["version"]
    if version not in RELEASES.shipped_versions():
        click.echo(_save(content, force))
        gaps = content.get("notCarriedOver", [])
        print_findings(Finding("not-carried-over", "warning", (), gap) for gap in gaps)
        if not gaps:
            click.echo(f"The default objects and the CRDs of {version} equal the chart's.", err=True)
    elif content.keys() == {"version", "basedOn"}:
        click.echo(f"This library ships {version}, so there is nothing to add.", err=True)
    else:
        message = f"This library ships {version}, and this chart differs from NVIDIA's of that version."
        raise refusal(Finding("unreadable-chart", "error", (), message, "Name it in `chart` (--chart) instead."))


def _generate(wanted: str, repository: str) -> Tree:
    if Path(wanted).exists() or not is_version(wanted):
        return added_content(wanted)
    with TemporaryDirectory() as folder:
        content = added_content(pull_chart(RELEASES.name, with_v(wanted), repository, Path(folder)))
    if content["version"] != with_v(wanted):
        message = f"The repository's chart {wanted} installs {content['version']}."
        raise unreadable_chart(message, "Pull it with helm, and give its path.")
    return content


def _save(content: Tree, force: bool) -> Path:
    file = (added_folder() or Path(ADDED_FOLDER)) / RELEASES.file_name(content["version"])
    text = file_text(content)
    try:
        if not force and file.exists() and file.read_text("utf-8", "replace") != text:
            raise click.UsageError(f"{file} exists and differs. Nothing was written; --force replaces it.")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
    except OSError as error:
        raise click.UsageError(f"Cannot write {file}: {error.strerror}.") from None
    return file
