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
    "plan": "Show pools, operands and what each node will advertise",
    "discover": "Read a live cluster's GPU nodes as pools and facts",
    "status": "Compare a live cluster with what was asked for",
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

    FILE is Helm values, or what installs the chart: a file of Flux, Argo CD, Kustomize, Helmfile, Fleet, k3s, Ansible
    or Terraform, or an umbrella's Chart.yaml. It may also be ClusterPolicy and NVIDIADriver manifests, OKE add-on JSON,
    a Pulumi stack file, the model under `kind: GpuOperator`, or `module.py:NAME`. `-` is standard input.

    \b
    Examples:
      gpuop check values.yaml --release v26.3.3 --platform rke2
      gpuop images values.yaml --node-os ubuntu24.04 --mirror registry.example.com --format skopeo
      gpuop impact values-old.yaml values-new.yaml
      gpuop import values.yaml > __main__.py
      gpuop explain driver.upgradePolicy

    \b
    Exit status: 0 fine, 1 findings of severity error, 2 unreadable input or a wrong call.
    Completion:  eval "$(_GPUOP_COMPLETE=bash_source gpuop)"    (or zsh_source, fish_source)
    """
