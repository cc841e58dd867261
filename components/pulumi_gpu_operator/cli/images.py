"""gpuop images"""

from typing import Any

import click

from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.kubernetes.registries import is_public
from pulumi_gpu_operator.core.tree import Tree, split_path
from pulumi_gpu_operator.formats.write.copy_lists import Copy, copies, hauler_manifest, skopeo_script, zarf_package
from pulumi_gpu_operator.stack.images import images

from .inputs import fact_options, load
from .output import echo_json, echo_yaml, finish

_FORMATS = ("text", "json", "skopeo", "hauler", "zarf")
_KEYS_THAT_MOVE_IMAGES = {"registry", "sources", "images"}
_FACT_OF_OPTION = {"--node-os": "operating system and its version", "--kernel": "kernel"}


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option("--format", "form", type=click.Choice(_FORMATS), default="text", show_default=True)
@click.option("--verify", is_flag=True, help="Ask your registry for each image, and report the missing ones as errors.")
@click.option("--plain-http", is_flag=True, help="With --verify or --format skopeo: your registry has no TLS.")
@fact_options
def command(files: tuple[str, ...], form: str, verify: bool, plain_http: bool, facts: Tree) -> None:
    """List the images that the configuration runs, with the suffixes that the operator adds for each node.

    \b
    Examples:
      gpuop images values.yaml --node-os ubuntu24.04
      gpuop images values.yaml --node-os rhel9.6 --mirror registry.example.com/gpu --format skopeo | sh
      gpuop images Pulumi.prod.yaml --verify
    """
    loaded = load(files, facts)
    wanted = images(loaded.config)
    if unresolved := [image for image in wanted if image.needs]:
        # The facts may be missing only because of a mistake in the pools.
        mistakes = [finding for finding in loaded.reading.findings if finding.at[:1] == ("pools",)]
        if mistakes:
            raise refusal(*mistakes)
        raise refusal(*dict.fromkeys(_lacks_fact(image.path, str(image.needs)) for image in unresolved))
    pairs = copies(loaded.config, (image.reference for image in wanted))
    if form == "skopeo" and not loaded.config.values.get("mirror", {}).keys() & _KEYS_THAT_MOVE_IMAGES:
        raise click.UsageError("--format skopeo needs a target: pass --mirror, or set `mirror`.")
    _print(pairs, form, loaded.version, plain_http)
    findings = loaded.check()
    if verify:
        findings += _missing(pairs, plain_http)
    finish(findings)


def _print(pairs: list[Copy], form: str, version: str, plain_http: bool) -> None:
    match form:
        case "json":
            echo_json({"images": [pair._asdict() for pair in pairs]})
        case "skopeo":
            click.echo(skopeo_script(pairs, plain_http))
        case "hauler":
            echo_yaml(hauler_manifest(pairs))
        case "zarf":
            echo_yaml(zarf_package(pairs, version))
        case _:
            click.echo("".join(f"{pair.target}\n" for pair in pairs), nl=False)


def _lacks_fact(path: Any, option: str) -> Finding:
    message = f"The image's tag depends on the nodes' {_FACT_OF_OPTION.get(option, 'operating system and kernel')}."
    return Finding("node-facts-needed", "error", split_path(path), message, f"Pass {option}, or declare it in `pools`.")


def _missing(pairs: list[Copy], plain_http: bool) -> list[Finding]:
    from pulumi_gpu_operator.registry import missing

    # An image that has not moved from a public registry is in no mirror, so that registry is not asked.
    public = [target for source, target in pairs if source == target and is_public(target)]
    absent = [*public, *missing((target for _, target in pairs if target not in public), plain_http)]
    click.echo(f"{len(pairs) - len(absent)} of {len(pairs)} images are in your registry.", err=True)
    fix = "Copy it there: `--format skopeo` prints the commands."
    return [Finding("image-missing", "error", (), f"{image} is not in your registry.", fix) for image in absent]
