"""What the commands that read a cluster share."""

from collections.abc import Callable
from typing import Any

import click

from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.formats.read.source import bare

from .inputs import HOW_TO_READ


def cluster_options(command: Callable[..., Any]) -> Callable[..., Any]:
    path = click.Path(exists=True, dir_okay=False)
    kubeconfig = click.option(
        "--kubeconfig", type=path, help="The kubeconfig file. The default is KUBECONFIG or ~/.kube/config."
    )
    context = click.option("--context", help="The kubeconfig context to use. The default is the current one.")
    return kubeconfig(context(command))


def facts_without_files(facts: Tree) -> Tree:
    """The options as settings, for a command that reads the install from a cluster and not from files."""
    options = dict(facts)
    how = options.pop(HOW_TO_READ)
    if how.flags.set or how.flags.set_string or how.flags.install:
        raise click.UsageError("--set, --set-string and --install need a FILE here.")
    return dict(bare(how.declared.tree) | options)
