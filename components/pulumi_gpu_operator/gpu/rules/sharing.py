"""Time-slicing and MPS, against the MIG strategy and the GPUs."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path, Tree, get
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu.predict import node_setup
from pulumi_gpu_operator.gpu.resolve.sharing import GPU_RESOURCE

from .embedded import each_pool
from .plugin_config import GUIDE, plugin_files

_README = "https://github.com/NVIDIA/k8s-device-plugin/blob/v0.20.0/README.md#shared-access-to-gpus"


def _using(config: Config, way: str) -> list[tuple[Path, Tree]]:
    """The plugin's files that share in that way, each at the place where the user wrote it."""
    typed = {pool["name"]: ("pools", i, "sharing") for i, pool in enumerate(config["pools"] or []) if "sharing" in pool}
    return [(typed.get(at[-1], at), file) for at, file in plugin_files(config) if get(file, ("sharing", way))]


@rule("error", fix="Use time-slicing instead.", source=_README)
def mps_cannot_start(config: Config) -> Problems:
    """MPS is used only with GPU Feature Discovery, whole GPUs, no `mixed` MIG strategy and few enough replicas."""
    using = _using(config, "mps")
    for at, file in using:
        if node_setup.mig_strategy(config, file) == "mixed":
            fix = "Leave `mig.strategy` to the pools, or unset it and give each file its own `flags.migStrategy`."
            yield Problem(at, "The device plugin exits when it finds MPS under the MIG strategy `mixed`.", fix)
        if not config.deploys("gfd"):
            message = "Without GPU Feature Discovery no node is labelled for the MPS control daemon."
            yield Problem(at, message, "Set `gfd.enabled` to true.")
        if node_setup.replicas(file).get(GPU_RESOURCE, 0) > 48:
            yield Problem(at, "The MPS control daemon serves at most 48 replicas.", "Lower `replicas`.")

    def judge(at: Path, pool: ResolvedPool) -> Problems:
        file = node_setup.plugin_file(config, pool)
        if get(file, "sharing.mps"):
            gpu = node_setup.gpu_of(pool)
            if gpu and gpu.compute_capability < (7, 5) and node_setup.replicas(file).get(GPU_RESOURCE, 0) > 16:
                yield Problem(at, f"The MPS control daemon serves at most 16 replicas on a {gpu.name}.", "Use fewer.")
            if any(instances is not None for instances in node_setup.mig_layout(config, pool)):
                yield Problem(at, "The device plugin exits when it finds MPS on a GPU in MIG mode.")

    if using:
        yield from each_pool(config, judge)


@rule("warning", fix=f"Share {GPU_RESOURCE}, or under `mixed` a nvidia.com/mig-<profile>.", source=GUIDE)
def shared_resource_not_advertised(config: Config) -> Problems:
    """Sharing names resources that the operator's device plugin advertises."""
    for at, _ in (*_using(config, "timeSlicing"), *_using(config, "mps")):
        # A pool's own `sharing` has `pool-needs-setting`.
        if at[0] != "pools" and not config.deploys("devicePlugin"):
            yield Problem(
                at, "With the operator's device plugin off, no GPU is shared.", "Set `devicePlugin.enabled` to true."
            )
    for at, file in _using(config, "timeSlicing"):
        names = node_setup.replicas(file).keys() - {GPU_RESOURCE}
        if any(not name.startswith("nvidia.com/mig-") for name in names):
            yield Problem(
                at, "A resource that this file shares is neither a GPU nor a MIG profile, so the plugin skips it."
            )
        elif names and (strategy := node_setup.mig_strategy(config, file)) != "mixed":
            yield Problem(at, f"Under the MIG strategy `{strategy}` profiles are not resources, so none is shared.")


@rule("warning", fix="Use MIG or time-slicing where you need NVIDIA's support.", source=_README, pack="production")
def mps_is_experimental(config: Config) -> Problems:
    """MPS is not used, since NVIDIA calls the device plugin's support for it experimental."""
    for at, _ in _using(config, "mps"):
        yield Problem(at, "The device plugin's support for MPS is experimental.")


@rule("warning", fix="Use MIG where usage must be accounted for by pod.", source=GUIDE, pack="production")
def time_slicing_blurs_metrics(config: Config) -> Problems:
    """Time-slicing is not relied on for metrics by container."""
    for at, _ in _using(config, "timeSlicing"):
        if config.deploys("dcgmExporter"):
            yield Problem(at, "On a time-sliced GPU the DCGM exporter cannot tie metrics to containers.")
