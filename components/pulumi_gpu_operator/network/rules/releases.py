"""Limits of a release of the Network Operator that the user added."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.network.releases import NETWORK_RELEASES, network_release


@rule(
    "warning",
    fix="Upgrade this library once it ships that release, or waive this.",
    source="https://github.com/Mellanox/network-operator/releases",
)
def network_release_gaps(config: Config) -> Problems:
    """This library knows how an added release of the Network Operator behaves, and renders all that its chart does."""
    at = "networkOperator.version"
    if config[at] is None:
        return
    release = network_release(config)
    if release.series not in {numbers(version)[:2] for version in NETWORK_RELEASES.shipped_versions()}:
        yield Problem(at, f"Rules and predictions take {release.version} to act as the last series before it.")
    # Helm renders its own chart.
    if config.derived:
        for gap in release.not_carried_over:
            yield Problem(at, gap, "Close the gap with `overrides` or `extraObjects`, and waive this.")
