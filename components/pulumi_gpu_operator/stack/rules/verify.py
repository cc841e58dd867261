"""The settings of the acceptance tests, and where they and the alerts can be had."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.rules import Problem, Problems, did_you_mean, rule
from pulumi_gpu_operator.core.tree import Path
from pulumi_gpu_operator.stack.verify.triggers import runs_in_updates

_SOURCE = "https://docs.nvidia.com/datacenter/cloud-native/gpu-operator/latest/getting-started.html"


@rule("error", fix="Name a pool of `pools`.", source=_SOURCE)
def verify_pool_unknown(config: Config) -> Problems:
    """The acceptance tests name only pools that exist."""
    if config["verify"] is None:
        return
    named: list[tuple[Path, str]] = [
        *((("verify", "pools", index), name) for index, name in enumerate(config["verify.pools"] or [])),
        *((("verify", "nccl", "floors", name), name) for name in config["verify.nccl.floors"] or {}),
    ]
    pools = {pool["name"] for pool in config["pools"] or []}
    for at, name in named:
        if name not in pools:
            yield Problem(at, f"There is no pool `{name}`.", did_you_mean(name, pools))


@rule(
    "warning", fix="Leave the wait on, or set `verify.enabled: false` and run `gpuop verify` yourself.", source=_SOURCE
)
def verify_needs_wait(config: Config) -> Problems:
    """An update that is to run acceptance tests first waits for the GPUs."""
    if runs_in_updates(config) and (config["wait.enabled"] is False or config["policyKind"] == "none"):
        yield Problem("verify", "An update that does not wait for the GPUs runs no acceptance test.")


@rule("error", fix="Remove it, or install the operator with GpuOperator.", source=_SOURCE)
def health_needs_own_install(config: Config) -> Problems:
    """Alerts and acceptance tests are asked for only where this library installs the operator."""
    if config["okeAddons"] is None:
        return
    if config["alerts"] is not None:
        yield Problem("alerts", "No alerts are created beside OKE's add-ons.")
    if runs_in_updates(config):
        fix = "Remove it, and run `gpuop verify` with no file after the update."
        yield Problem("verify", "An update of OKE's add-ons runs no acceptance test.", fix)
