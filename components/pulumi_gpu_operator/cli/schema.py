"""gpuop schema"""

import click

from pulumi_gpu_operator.formats.write.json_schema import json_schema

from .output import echo_json


@click.command()
def command() -> None:
    """Print the JSON Schema of `kind: GpuOperator` files and of stack files.

    \b
    Example:
      gpuop schema > gpuop.schema.json
    and at the top of the YAML file:
      # yaml-language-server: $schema=gpuop.schema.json
    """
    echo_json(json_schema())
