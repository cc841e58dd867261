"""The Network Operator's releases. Each is a file in this folder."""

from pathlib import Path

from pulumi_gpu_operator.core.catalog import Catalog
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.release import Release

DEFAULT_NETWORK_RELEASE = "v26.4.1"
NETWORK_RELEASES = Catalog(
    "network-operator", Path(__file__).parent, "--network-release", "gpuop release add --network"
)


def network_release(config: Config) -> Release:
    """The release of a configuration that has the Network Operator. Its defaults' paths start below `networkOperator`.

    Resolving has refused a release that is not known, so a stand-in serves only a stored configuration.
    """
    return NETWORK_RELEASES.release_or_stand_in(config["networkOperator.version"])
