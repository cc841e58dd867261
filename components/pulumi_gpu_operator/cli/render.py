"""gpuop render"""

from collections.abc import Iterable

import click

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.tree import Tree, merge
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.products import is_network_alone

from .inputs import Loaded, fact_options, load
from .output import echo_json, echo_yaml, finish


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option(
    "--to",
    "form",
    type=click.Choice(["objects", "helm-values", "oke", "oke-objects"]),
    default="objects",
    show_default=True,
)
@click.option("--crds/--no-crds", default=True, help="Print the CRDs with the objects. This is the default.")
@fact_options
def command(files: tuple[str, ...], form: str, crds: bool, facts: Tree) -> None:
    """Print the configuration as Kubernetes objects, Helm values or the arguments of OKE's add-ons.

    Secrets in the input are printed too.

    \b
    Examples:
      gpuop render values.yaml --release v26.3.3 | kubectl diff --server-side -f -
      gpuop render Pulumi.prod.yaml --to helm-values > values.yaml
      gpuop render gpu.yaml --to oke
    """
    loaded = load(files, merge(facts, {"okeAddons": {}}) if form.startswith("oke") else facts, any_release=True)
    # OKE renders its own add-ons.
    if loaded.config["okeAddons"] is None:
        with loaded.locating():
            loaded.reading.refuse_stand_in()
    loaded.refuse_secrets()
    findings = loaded.check()
    with loaded.locating():
        findings += map(loaded.locate, _print(loaded, form, crds))
    finish(findings)


def _print(loaded: Loaded, form: str, crds: bool) -> Iterable[Finding]:
    """Prints the configuration in that form, and returns the findings that apply only to that form."""
    config = loaded.config
    if form == "helm-values":
        from pulumi_gpu_operator.formats.write.helm_values import export_findings, helm_values

        if is_network_alone(config):
            raise click.UsageError("--to helm-values writes the GPU Operator's values, and the input has none.")

        echo_yaml(helm_values(config, loaded.reading.chart_only))
        return export_findings(config)
    if config["okeAddons"] is None:
        echo_yaml(*(render.crds(config) if crds else []), *render.objects(config))
        return ()
    from pulumi_gpu_operator.stack.render.oke_addons import addon_objects, addon_requests

    own = addon_objects(config).values()
    if form == "oke":
        echo_json(addon_requests(config))
        if own:
            click.echo("The add-ons name objects of yours: apply `gpuop render --to oke-objects` first.", err=True)
    else:
        echo_yaml(*own)
        click.echo("Oracle's add-ons create the rest: `gpuop render --to oke` prints their arguments.", err=True)
    return ()
