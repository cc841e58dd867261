"""gpuop discover"""

from contextlib import closing

import click

from pulumi_gpu_operator.cluster.connection import connect
from pulumi_gpu_operator.cluster.discover import discover
from pulumi_gpu_operator.cluster.kubeconfig import Target

from .live import cluster_options
from .output import echo_json, echo_yaml, finish


@click.command()
@click.option("--format", "form", type=click.Choice(("yaml", "json")), default="yaml", show_default=True)
@cluster_options
def command(form: str, kubeconfig: str | None, context: str | None) -> None:
    """Describe a live cluster, with its GPU nodes grouped into pools, as a FILE for the other commands.

    \b
    Examples:
      gpuop discover --context prod > gpus.yaml
      gpuop discover | gpuop plan -
      gpuop discover | gpuop import - > __main__.py
    """
    with closing(connect(Target(kubeconfig, context))) as connection:
        settings, gaps = discover(connection)
    echo = echo_json if form == "json" else echo_yaml
    echo({"kind": "GpuOperator", **settings})
    finish(gaps)
