"""gpuop release"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from pulumi_gpu_operator.core.catalog import ADDED_FOLDER, Catalog, added_folder, is_version, with_v
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.formats.read.helm.chart import (
    NVIDIA_REPOSITORY,
    Chart,
    open_chart,
    pull_chart,
    unreadable_chart,
)
from pulumi_gpu_operator.formats.read.helm.chart_release import base_for, file_content, file_text
from pulumi_gpu_operator.formats.read.installs import NETWORK_OPERATOR
from pulumi_gpu_operator.gpu.releases import DEFAULT_RELEASE, RELEASES

from .output import print_findings, table

_network_option = click.option("--network", is_flag=True, help="For the Network Operator, and not the GPU Operator.")


@click.group()
def command() -> None:
    """List the operators' releases, or add one that this library does not ship."""


def _catalog(network: bool) -> tuple[Catalog, str]:
    """With its default release."""
    if not network:
        return RELEASES, DEFAULT_RELEASE
    from pulumi_gpu_operator.network.releases import DEFAULT_NETWORK_RELEASE, NETWORK_RELEASES

    return NETWORK_RELEASES, DEFAULT_NETWORK_RELEASE


@command.command("list")
@_network_option
def list_releases(network: bool) -> None:
    """List the releases that are shipped, and those that this project has added."""
    catalog, default = _catalog(network)
    rows = []
    for version in catalog.versions():
        origin = "shipped" if version in catalog.shipped_versions() else "added"
        rows.append((version, f"{origin}, the default" if version == default else origin))
    table(("RELEASE", "ORIGIN"), rows)


@command.command()
@click.argument("wanted", metavar="VERSION-OR-CHART")
@_network_option
@click.option("--images", metavar="FILE", help="The Network Operator's hack/release.yaml, which names its NIC driver.")
@click.option("--repo", default=NVIDIA_REPOSITORY, show_default=True, help="The Helm repository to pull VERSION from.")
@click.option("--force", is_flag=True, help="Replace a file that differs.")
def add(wanted: str, network: bool, images: str | None, repo: str, force: bool) -> None:
    """Write a release's file from NVIDIA's chart into this project, and print its path. Needs helm.

    Commit the file. Programs, packs and commands in the project then know the release, with no network and no helm.

    \b
    Examples:
      gpuop release add v26.7.3
      gpuop release add gpu-operator-v26.7.3.tgz
      gpuop release add --network v26.7.0 --images release.yaml
    """
    catalog, _ = _catalog(network)
    if is_version(wanted) and with_v(wanted) in catalog.shipped_versions() and not Path(wanted).exists():
        click.echo(f"This library ships {with_v(wanted)}, so there is nothing to add.", err=True)
        return
    try:
        with TemporaryDirectory() as scratch:
            chart = _open(wanted, catalog, repo, scratch)
            catalog, _ = _catalog(network or chart.name == NETWORK_OPERATOR)
            content = _generate(chart, catalog, images)
    except ConfigError as error:
        raise refusal(*(replace(finding, at=()) for finding in error.findings)) from None
    version = content["version"]
    if version not in catalog.shipped_versions():
        click.echo(_save(content, catalog, force))
        gaps = content.get("notCarriedOver", [])
        print_findings(Finding("not-carried-over", "warning", (), gap) for gap in gaps)
        if not gaps:
            click.echo(f"The default objects and the CRDs of {version} equal the chart's.", err=True)
        if catalog.name == NETWORK_OPERATOR and not images:
            click.echo("The chart names no NIC driver: set `ofedDriver.version`, or add it with --images.", err=True)
    elif content.keys() == {"version", "basedOn"}:
        click.echo(f"This library ships {version}, so there is nothing to add.", err=True)
    else:
        message = f"This library ships {version}, and this chart differs from NVIDIA's of that version."
        fix = "Name it in `chart` (--chart) instead." if catalog is RELEASES else "Package it under another version."
        raise refusal(Finding("unreadable-chart", "error", (), message, fix))


def _open(wanted: str, catalog: Catalog, repository: str, scratch: str) -> Chart:
    if Path(wanted).exists() or not is_version(wanted):
        return open_chart(wanted, scratch)
    # Helm takes a version with or without its v, which the Network Operator's charts leave out.
    chart = open_chart(pull_chart(catalog.name, with_v(wanted), repository, Path(scratch)), scratch)
    if chart.version != with_v(wanted):
        message = f"The repository's chart {wanted} installs {chart.version}."
        raise unreadable_chart(message, "Pull it with helm, and give its path.")
    return chart


def _generate(chart: Chart, catalog: Catalog, images: str | None) -> Tree:
    if catalog is not RELEASES:
        from pulumi_gpu_operator.formats.read.network.chart_release import network_file_content

        return network_file_content(chart, base_for(chart, catalog), images)
    if images:
        raise click.UsageError("--images is for the Network Operator. The GPU Operator's chart names its images.")
    return file_content(chart, base_for(chart, catalog), keep_sections=True)


def _save(content: Tree, catalog: Catalog, force: bool) -> Path:
    file = (added_folder() or Path(ADDED_FOLDER)) / catalog.file_name(content["version"])
    text = file_text(content, catalog.name)
    try:
        if not force and file.exists() and file.read_text("utf-8", "replace") != text:
            raise click.UsageError(f"{file} exists and differs. Nothing was written; --force replaces it.")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
    except OSError as error:
        raise click.UsageError(f"Cannot write {file}: {error.strerror}.") from None
    return file
