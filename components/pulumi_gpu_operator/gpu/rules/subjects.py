"""What rules of several topics look at: what is installed, the nodes, and the thresholds."""

from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.fleet.model.thresholds import DEFAULT_THRESHOLDS
from pulumi_gpu_operator.fleet.pools import largest_size
from pulumi_gpu_operator.gpu.predict.drivers import DriverInEffect


def has_policy(config: Config) -> bool:
    """Whether there is a ClusterPolicy."""
    return bool(config["policyKind"] == "ClusterPolicy")


def deployed(config: Config, *operands: str) -> Iterator[str]:
    """Those of the operands that the operator deploys. Raises NotKnown where a switch is not known."""
    for key in operands:
        if config[key, "enabled"] is not False and config.deploys(key):
            yield key


def systems_of(driver: DriverInEffect) -> list[str]:
    """The operating systems of the pools that a driver serves."""
    return sorted({known(pool["os"]) for pool in driver.pools_with("os", "--node-os")})


def is_addon(config: Config) -> bool:
    """Whether Oracle installs the stack, which leaves the user few of its settings."""
    return config["okeAddons"] is not None


def gpu_nodes(config: Config) -> int:
    """How many GPU nodes the pools can have."""
    sizes = [known(size) for pool in config["pools"] or [] if (size := largest_size(known(pool))) is not None]
    return sum(sizes or [int(pool["nodes"]) for _, pool in config.pools_with("nodes", "--nodes")])


def threshold(config: Config, name: str) -> Any:
    """One of `checks.thresholds`."""
    value = config["checks", "thresholds", name]
    return DEFAULT_THRESHOLDS[name] if value is None else value


def is_large(config: Config) -> bool:
    return bool(gpu_nodes(config) >= threshold(config, "largeClusterNodes"))
