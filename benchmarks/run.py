"""Measures this project beside its peers. See docs/performance.md."""

import compileall
import os
import sys
import tarfile
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import click

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from commands import commands, each
from features import added_release, feature_commands, feature_previews
from measure import ROOT, Bench
from packs import all_packs, each_pack
from review import review
from scale import scale
from stacks import one_cluster, ten_clusters, ten_stacks

# With how often each is repeated. The most telling groups come first.
Groups = dict[str, tuple[Callable[[Bench], None], int]]
USUAL: Groups = {
    "commands": (commands, 7),
    "one": (one_cluster, 5),
    "ten-stacks": (ten_stacks, 1),
    "ten": (ten_clusters, 1),
    "scale": (scale, 1),
    "review": (review, 1),
    "feature-commands": (feature_commands, 1),
    "feature-previews": (feature_previews, 1),
    "added-release": (added_release, 3),
}
GROUPS: Groups = USUAL | {
    "each-pack": (each_pack, 3),
    "all-packs": (all_packs, 3),
    "each": (each, 3),
}
FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.argument("chart", type=FILE)
@click.option("--group", "groups", type=click.Choice(list(GROUPS)), multiple=True, help="Only this group. Repeats.")
@click.option("--repeats", type=click.IntRange(1), help="Runs of each command, in place of each group's own number.")
@click.option("--values", type=FILE, help="A real values file for the commands. The default is the chart's own.")
@click.option("--seed", default=1, show_default=True, help="For the generated inputs.")
@click.option("--cpu", is_flag=True, help="Report CPU time in place of wall time, for a busy machine.")
def main(chart: Path, groups: tuple[str, ...], repeats: int | None, values: Path | None, seed: int, cpu: bool) -> None:
    """Print Markdown tables of time, memory and state size. CHART is the .tgz that `helm pull` gives."""
    # As after an install, nothing is compiled while it is timed.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for package in ("components", "policies"):
        compileall.compile_dir(ROOT / package, quiet=1)
    os.environ["KUBECONFIG"] = os.devnull
    failed = []
    for name in groups or USUAL:
        group, usual = GROUPS[name]
        start = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
            folder = Path(scratch)
            bench = Bench(chart, values or _own_values(chart, folder), seed, repeats or usual, cpu, folder)
            try:
                group(bench)
            except Exception:
                traceback.print_exc()
                failed.append(name)
        click.echo(f"The group {name} took {time.monotonic() - start:.0f} s.", err=True)
    if failed:
        raise click.ClickException(f"These groups failed: {', '.join(failed)}.")


def _own_values(chart: Path, folder: Path) -> Path:
    try:
        with tarfile.open(chart) as archive:
            packed = archive.extractfile("gpu-operator/values.yaml")
            assert packed
            (file := folder / "values.yaml").write_bytes(packed.read())
    except (tarfile.TarError, KeyError):
        raise click.BadParameter("is not a packaged gpu-operator chart", param_hint="CHART") from None
    return file


if __name__ == "__main__":
    main()
