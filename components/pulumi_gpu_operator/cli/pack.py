"""gpuop pack"""

import json
import os
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import click

PACKS = {
    "baseline": "What cannot work with NVIDIA's GPU Operator",
    "production": "Large clusters, upgrades and security with NVIDIA's GPU Operator",
    "airgap": "What NVIDIA's GPU Operator would fetch from outside an air gap",
}


def _requirement(folder: Path) -> str:
    """This library, from where it was installed: the name alone could fetch someone else's package."""
    installed = distribution("pulumi-gpu-operator")
    recorded = installed.read_text("direct_url.json")
    if recorded is None:
        return f"# Install {installed.name}[policy]=={installed.version} from your own index or wheels."
    origin = json.loads(recorded)
    url = origin["url"]
    if "dir_info" in origin:
        checkout = os.path.relpath(url2pathname(urlsplit(url).path), folder.resolve())
        return f"{Path(checkout).as_posix()}[policy]"
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{installed.name}[policy] @ {url}"


def pack_files(folder: Path, virtualenv: Path | None = None) -> dict[Path, str]:
    """The files of the pack that the folder is named for."""
    # JSON is YAML, whatever the path holds.
    options = f"  options:\n    virtualenv: {json.dumps(str(virtualenv), ensure_ascii=False)}\n" if virtualenv else ""
    return {
        folder / "PulumiPolicy.yaml": f"description: {PACKS[folder.name]}\nruntime:\n  name: python\n{options}",
        folder / "__main__.py": f'from pulumi_gpu_operator_policy import serve\n\nserve("{folder.name}")\n',
        folder / "requirements.txt": f"{_requirement(folder)}\n",
    }


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(PACKS)))
@click.option(
    "--into",
    type=click.Path(file_okay=False, path_type=Path),
    default="policies",
    show_default=True,
    help="The folder to put each pack's folder in.",
)
@click.option(
    "--virtualenv",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The virtual environment in which this library is installed. The default is the python3 on PATH.",
)
@click.option("--force", is_flag=True, help="Overwrite existing files that have other content.")
def command(names: tuple[str, ...], into: Path, virtualenv: Path | None, force: bool) -> None:
    """Write a folder for each named policy pack, and print its path. With no name, write all three packs.

    \b
    Example:
      gpuop pack baseline
      pulumi preview --policy-pack policies/baseline
    """
    chosen = dict.fromkeys(names or PACKS)
    files = {path: text.encode() for name in chosen for path, text in pack_files(into / name, virtualenv).items()}
    try:
        if not force and (changed := [path for path in files if path.exists() and path.read_bytes() != files[path]]):
            raise click.UsageError(f"{changed[0]} exists and differs. Nothing was written; --force replaces it.")
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise click.UsageError(f"Cannot write {error.filename}: {error.strerror}.") from None
    for name in chosen:
        click.echo(into / name)
