"""From what the user wrote to one effective configuration."""

from collections.abc import Iterable
from dataclasses import replace

from pulumi_gpu_operator.clouds.aks.images import apply_os_skus
from pulumi_gpu_operator.clouds.eks.efa import apply_efa
from pulumi_gpu_operator.clouds.oke.resolve import addon_release, apply_addon_defaults, apply_addons
from pulumi_gpu_operator.core.catalog import Catalog
from pulumi_gpu_operator.core.config import Config, Origin
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Path, Tree, copied, get, merge, pick, put, remove, scalars_in
from pulumi_gpu_operator.fleet.mirror import apply_mirror
from pulumi_gpu_operator.gpu.model.sections import SECTIONS
from pulumi_gpu_operator.gpu.releases import DEFAULT_RELEASE, RELEASES
from pulumi_gpu_operator.gpu.resolve.alerts import apply_alerts
from pulumi_gpu_operator.gpu.resolve.drivers import apply_drivers
from pulumi_gpu_operator.gpu.resolve.metrics import apply_metrics
from pulumi_gpu_operator.gpu.resolve.overrides import apply_overrides
from pulumi_gpu_operator.gpu.resolve.platform import apply_platform
from pulumi_gpu_operator.gpu.resolve.proxy import apply_proxy
from pulumi_gpu_operator.gpu.resolve.rollout import apply_rollout
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

from .defaults import default_path, defaults, is_on_when_absent
from .fabric import apply_network_operator, choose_network_operator
from .pools import apply_pools
from .verify import apply_verify


def resolve(
    args: Model | Tree,
    *,
    release: Release | None = None,
    origin: Origin = "model",
    derive: bool = True,
    unknown: Iterable[Path] = (),
) -> Config:
    """`args` is a GpuOperatorArgs, or a tree that has been validated as one."""
    given = args.tree() if isinstance(args, Model) else args
    release = addon_release(given) or release or RELEASES.release(given.get("version", DEFAULT_RELEASE))
    if not release.is_shipped:
        _check_defaults(GpuOperatorArgs, RELEASES, release)
    if version := get(given, "networkOperator.version"):
        _check_network_defaults(version)
    config = Config(GpuOperatorArgs, release, given, defaults(release, given), origin, derive, frozenset(unknown))
    # Each step edits `config.values`, and may rely on those before it.
    for step in (
        apply_addon_defaults,
        choose_network_operator,
        _apply_unset,
        _apply_given,
        apply_platform,
        apply_pools,
        apply_alerts,
        apply_os_skus,
        apply_efa,
        apply_metrics,
        apply_addons,
        apply_proxy,
        _name_contents,
        apply_rollout,
        apply_drivers,
        apply_verify,
        apply_mirror,
        apply_network_operator,
        _label_operands,
        apply_overrides,
    ):
        step(config)
    return config


def _check_network_defaults(version: str) -> None:
    from pulumi_gpu_operator.network.model.args import NetworkOperatorArgs
    from pulumi_gpu_operator.network.releases import NETWORK_RELEASES

    release = NETWORK_RELEASES.find(version)
    if release and not release.is_shipped:
        own = copied(pick(release.defaults, ("operator", "sriov", "nodeFeatureRules")))
        # A release's file gives every image a pull policy, which this operator has no field for.
        for path, _ in scalars_in(release.defaults):
            if path[-1] == "imagePullPolicy":
                remove(own, path)
        _check_defaults(NetworkOperatorArgs, NETWORK_RELEASES, replace(release, defaults=own))


def _check_defaults(model: type[Model], catalog: Catalog, release: Release) -> None:
    """An added release's file is in the user's hands."""
    try:
        model.from_tree(release.defaults)
    except ConfigError as error:
        first = error.findings[0]
        message = f"{catalog.file_name(release.version)} is wrong at `defaults.{first.path}`. {first.message}"
        fix = f"Write it again with `{catalog.add_command} {release.version} --force`."
        raise refusal(Finding("unreadable-release", "error", (), message, fix)) from None


def _apply_unset(config: Config) -> None:
    mistakes = []
    for index, text in enumerate(config.given.get("unset", [])):
        if path := default_path(config.values, text):
            remove(config.values, path)
            if is_on_when_absent(config.release, config.given, path):
                put(config.values, path, True)
        else:
            message = f"`{text}` is not the path of a setting inside a section."
            mistakes.append(Finding("unknown-field", "error", ("unset", index), message, "See `gpuop explain`."))
    if mistakes:
        raise refusal(*mistakes)


def _apply_given(config: Config) -> None:
    config.values.update(merge(config.values, config.given, {"version": config.release.version}))


def _name_contents(config: Config) -> None:
    for key, section in SECTIONS.items():
        if key in config.values:
            section.name_contents(config.values[key], config.release)


def _label_operands(config: Config) -> None:
    # The chart also adds helm.sh/chart, which restarts the driver at every upgrade.
    values, key = config.values, "app.kubernetes.io/managed-by"
    if values["policyKind"] == "ClusterPolicy" and values["defaults"] == "chart":
        put(values, "daemonsets.labels", {key: "gpu-operator", **values["daemonsets"].get("labels", {})})
