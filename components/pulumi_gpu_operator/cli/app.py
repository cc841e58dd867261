"""The command's group. A subcommand is imported only when it runs, so that help needs neither pydantic nor YAML."""

import keyword
from importlib import import_module
from typing import Any

import click

from pulumi_gpu_operator.core.findings import ConfigError

from .output import print_findings

COMMANDS = {
    "check": "Find mistakes before they reach a cluster",
    "render": "Print the Kubernetes objects, Helm values or OKE add-on arguments",
    "images": "List every image that the configuration runs",
    "impact": "Say what a change restarts, and whether it evicts GPU workloads",
    "review": "Review a pull request: new findings and impact, for every install in a Git repository",
    "import": "Turn Helm values or manifests into a Pulumi program",
    "plan": "Show which pods each GPU pool will run, and which resources its nodes will offer",
    "discover": "Describe a live cluster and its GPU nodes, as a file for the other commands",
    "status": "Say whether a live cluster's GPUs work, and if not, why",
    "verify": "Run acceptance tests on a live cluster's GPUs",
    "rollout": "Bring a new driver or MIG layout to the nodes, a canary first",
    "explain": "Describe a field or a rule",
    "release": "List the operator's releases, or add one from NVIDIA's chart",
    "pack": "Write a policy pack's folder, for `pulumi preview --policy-pack`",
    "schema": "Print the JSON Schema of the YAML form, for editors",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        module = f"{name}_" if keyword.iskeyword(name) else name
        command: click.Command = import_module(f".{module}", __package__).command
        command.name, command.short_help = name, COMMANDS[name]
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(COMMANDS.items())

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ConfigError as error:
            print_findings(error.findings)
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="pulumi-gpu-operator")
def gpuop() -> None:
    """Check, render and explain configuration for NVIDIA's GPU Operator.

    \b
    Most commands take one or more FILEs, and detect the form of each. `-` is standard input. A FILE can be:
      - Helm values, or the Chart.yaml of an umbrella chart
      - a file that installs the chart with Flux, Argo CD, Kustomize, Helmfile, Fleet, k3s, Ansible or Terraform
      - ClusterPolicy and NVIDIADriver manifests, or the JSON of OKE's add-ons
      - this library's settings: a Pulumi stack file, YAML with `kind: GpuOperator`, or `module.py:NAME`

    \b
    Examples:
      gpuop check values.yaml --release v26.3.3 --platform rke2
      gpuop images values.yaml --node-os ubuntu24.04 --mirror registry.example.com --format skopeo
      gpuop impact values-old.yaml values-new.yaml
      gpuop import values.yaml > __main__.py
      gpuop explain driver.upgradePolicy

    \b
    Exit status: 0 if there is no error, 1 if an error was found, 2 for unreadable input or wrong options.
    Completion:  eval "$(_GPUOP_COMPLETE=bash_source gpuop)"    (or zsh_source, fish_source)
    """
