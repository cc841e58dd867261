"""The rules on Node Feature Discovery's own settings."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.rules import Problem, Problems, installs, rule

_GETTING_STARTED = "https://docs.nvidia.com/datacenter/cloud-native/gpu-operator/latest/getting-started.html"
_REFERENCE = "https://kubernetes-sigs.github.io/node-feature-discovery/stable/reference/worker-configuration-reference"


@rule("error", fix="Write the settings as a map: in YAML, drop the `|` after `config:`.", source=_REFERENCE)
def nfd_config_is_a_map(config: Config) -> Problems:
    """An NFD daemon's `config` is a map, and not the block of text that early charts took."""
    if not config["nfd.enabled"]:
        return
    for daemon in ("master", "worker", "topologyUpdater"):
        if config["nfd", daemon, "enable"] and isinstance(config["nfd", daemon, "config"], str):
            message = "The file would hold one YAML string in place of settings, which the daemon cannot load."
            yield Problem(("nfd", daemon, "config"), message)


@rule(
    "error",
    fix="Set `nfd.enabled` to false, here or in the install that brings the other NFD.",
    source=_GETTING_STARTED,
)
def duplicate_nfd(config: Config) -> Problems:
    """Node Feature Discovery is not installed where one runs already."""
    if installs(config, "nfd") and config.fact("cluster.installed.nfd"):
        yield Problem("nfd.enabled", "Another NFD runs, and the two would overwrite each other's labels and CRDs.")
