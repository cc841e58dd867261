"""gpuop import"""

import json
import re
from dataclasses import replace

import click

from pulumi_gpu_operator.core.findings import ConfigError, Finding, Severity, refusal
from pulumi_gpu_operator.core.tree import Path, Tree, copied, get, merge, pick
from pulumi_gpu_operator.formats.read import Reading, read_files
from pulumi_gpu_operator.formats.write.minimal import copied_defaults, shortest, without
from pulumi_gpu_operator.formats.write.python import program
from pulumi_gpu_operator.formats.write.secrets import blank_secrets
from pulumi_gpu_operator.formats.write.stack_file import stack_file
from pulumi_gpu_operator.gpu.chart import LOST_DEFAULTS
from pulumi_gpu_operator.gpu.releases import RELEASES

from .inputs import fact_options, load
from .output import finish


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option("--to", "form", type=click.Choice(["python", "stack"]), default="python", show_default=True)
@click.option(
    "--from-release",
    "earlier",
    metavar="VERSION|FILE",
    help="Drop defaults that were copied from an earlier release. Give its version, or its `helm show values`.",
)
@fact_options
def command(files: tuple[str, ...], form: str, earlier: str | None, facts: Tree) -> None:
    """Print the same configuration as a Pulumi program or a stack's settings, with only what differs from the defaults.

    Secrets are never printed: the result reads them from secret configuration, and says how to set them.

    \b
    Examples:
      gpuop import values.yaml --release v26.3.3 > __main__.py
      helm get values gpu-operator -n gpu-operator | gpuop import - --to stack
      gpuop import old-full-copy.yaml --from-release v24.6.2
    """
    loaded = load(files, facts, any_release=True)
    reading, notes = loaded.reading, []
    if earlier:
        stale = copied_defaults(reading, _defaults_of(earlier, reading))
        notes += [_dropped(reading, path) for path in stale if get(reading.tree, path) is not None]
        reading = replace(reading, tree=without(reading.tree, stale))
        loaded = replace(loaded, reading=reading, config=reading.resolve())
    # Without the release's defaults, no setting can be left out as equal to them.
    tree = copied(reading.tree if reading.release.borrowed_from else shortest(reading))
    if "okeAddons" not in tree:
        tree["version"] = reading.release.version
    with loaded.locating():
        secrets = blank_secrets(tree, reading.secrets)
    write = program if form == "python" else stack_file
    if "networkOperator" in tree:
        from pulumi_gpu_operator.formats.write.network import write_with_network

        text, commands = write_with_network(write, tree, secrets, loaded.config)
    else:
        text, commands = write(tree, secrets)
    click.echo(text, nl=False)
    message = "Is a secret, so the result does not hold it."
    notes += [Finding("secret-in-config", "warning", at, message, f"Run `{commands[at]}`.") for at in secrets]
    finish([*loaded.check(), *map(loaded.locate, notes)])


def _defaults_of(earlier: str, reading: Reading) -> Tree:
    if not re.fullmatch(r"v?[\d.]+", earlier):
        return read_files([earlier], pick(reading.tree, ("version", "chart"))).tree
    try:
        return merge(LOST_DEFAULTS, RELEASES.release(earlier).defaults)
    except ConfigError as error:
        fix = f"Save `helm show values nvidia/gpu-operator --version {earlier}` to a file, and name that."
        raise refusal(*(replace(finding, input_path="--from-release", fix=fix) for finding in error.findings)) from None


def _dropped(reading: Reading, path: Path) -> Finding:
    now = get(reading.release.defaults, path)
    instead = "" if isinstance(now, list | None) else f" The default is now {json.dumps(now)}."
    severity: Severity = "info" if get(reading.tree, path) in ("", [], {}) else "warning"
    return Finding("copied-default", severity, path, f"Left out, as a copy of the earlier default.{instead}")
