"""What rules of several topics look at: what is installed, the nodes, and the thresholds."""

from collections.abc import Iterator
from typing import Any

from ..deferred import known
from ..model.checks import DEFAULT_THRESHOLDS
from ..predict.drivers import DriverInEffect as DriverInEffect
from ..predict.drivers import driver_objects as driver_objects
from ..predict.drivers import drivers as drivers
from ..predict.drivers import gets_driver as gets_driver
from ..predict.drivers import opts_out as opts_out
from ..resolve import Config
from ..resolve.pools import largest_size
from ..tree import Path, dotted, get


def has_policy(config: Config) -> bool:
    """Whether there is a ClusterPolicy."""
    return bool(config["policyKind"] == "ClusterPolicy")


def deployed(config: Config, *operands: str) -> Iterator[str]:
    """Those of the operands that the operator deploys. Raises NotKnown where a switch is not known."""
    for key in operands:
        if config[key, "enabled"] is not False and config.deploys(key):
            yield key


def installs(config: Config, key: str) -> bool:
    """Whether this configuration installs `operator` or `nfd`, which manifests take as given."""
    return config.origin != "manifest" and bool(config[key, "enabled"])


def is_addon(config: Config) -> bool:
    """Whether Oracle installs the stack, which leaves the user few of its settings."""
    return config["okeAddons"] is not None


def changed(config: Config, path: str | Path) -> bool:
    """Whether the user set something other than nothing or the chart's default, which copied values are full of."""
    return config.gave(path) and bool(config[path]) and config[path] != get(config.release.defaults, path)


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


def code(path: str | Path) -> str:
    """A path as a message quotes it."""
    return f"`{dotted(path)}`"


def spelt(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
