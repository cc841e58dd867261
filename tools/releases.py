"""Writes the file of each shipped release from its chart: `python tools/releases.py [--check] CHART...`.

A chart of the Network Operator is given as its folder in a checkout, whose hack/release.yaml names the operands.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import yaml

from pulumi_gpu_operator.core.catalog import Catalog
from pulumi_gpu_operator.core.release import closest_version
from pulumi_gpu_operator.formats.read.helm.chart import open_chart
from pulumi_gpu_operator.formats.read.helm.chart_release import file_content, file_text
from pulumi_gpu_operator.formats.read.network.chart_release import network_file_content
from pulumi_gpu_operator.gpu.releases import RELEASES
from pulumi_gpu_operator.network.releases import NETWORK_RELEASES


def base_of(catalog: Catalog, version: str) -> str | None:
    """A file keeps the base that it has. A new one takes the closest release."""
    file = catalog.folder / f"{version}.yaml"
    if not file.exists():
        return closest_version(catalog.shipped_versions(), version)
    base: str | None = yaml.safe_load(file.read_text()).get("basedOn")
    return base


@click.command()
@click.argument("charts", nargs=-1, required=True)
@click.option("--check", is_flag=True, help="Write nothing, and fail if a file is not what its chart gives.")
def main(charts: tuple[str, ...], check: bool) -> None:
    same = 0
    for path in charts:
        with TemporaryDirectory() as scratch:
            chart = open_chart(path, scratch)
            catalog = NETWORK_RELEASES if chart.name == NETWORK_RELEASES.name else RELEASES
            base = base_of(catalog, chart.version)
            if catalog is RELEASES:
                content = file_content(chart, base)
            else:
                content = network_file_content(chart, base, str(Path(path) / "../../hack/release.yaml"))
        file, text = catalog.folder / f"{chart.version}.yaml", file_text(content, catalog.name)
        if file.exists() and file.read_text() == text:
            same += 1
        elif check:
            click.echo(f"{file.name} differs from its chart.")
        else:
            file.write_text(text)
        for gap in content.get("notCarriedOver", []):
            click.echo(f"{chart.version}: {gap}")
    click.echo(f"{same} of {len(charts)} files were up to date.")
    sys.exit(check and same < len(charts))


if __name__ == "__main__":
    main()
