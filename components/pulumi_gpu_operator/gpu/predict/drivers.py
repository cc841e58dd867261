"""The drivers in effect: their settings, where the user wrote each, and the pools that they serve."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pulumi_gpu_operator.core.comparison import differs, value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown, known
from pulumi_gpu_operator.core.kubernetes.units import share_of
from pulumi_gpu_operator.core.model.fields import fields, shape_at
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.tree import Path, get, map_scalars, pick, split_path, without_empty
from pulumi_gpu_operator.fleet.labels import DEPLOY_LABEL, WORKLOAD
from pulumi_gpu_operator.fleet.node_groups import Nodes
from pulumi_gpu_operator.fleet.pools import labels_of, largest_size
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.model.shared import Daemonsets
from pulumi_gpu_operator.gpu.resolve.drivers import DRIVER_SPELLINGS
from pulumi_gpu_operator.gpu.resolve.pool_drivers import driver_name

from . import node_setup
from .nodes import NodeIndex, deploys_on, pool_nodes

# A pool's driver takes these from the pool's own fields.
_FROM_POOL = {"nodeSelector": "nodeSelector", "tolerations": "taints"}


class Assignment(NamedTuple):
    """Which groups of nodes each NVIDIADriver serves."""

    served: list[dict[int, bool]]
    """For each NVIDIADriver, the places of the groups that it serves or may serve. True where it surely does."""
    overlap: bool
    """Two of them surely select the same nodes, so the operator reconciles none."""


def assign_drivers(config: Config, groups: Sequence[Nodes]) -> Assignment:
    index = NodeIndex(groups)
    specs = [known(spec) for spec in config["nvidiaDrivers"]]
    served = [index.select(known(spec.get("nodeSelector", {}))) for spec in specs]
    fallbacks = []
    claims: Counter[int] = Counter()
    for spec, picked in zip(specs, served, strict=True):
        if config.release.has(behaviours.FALLBACK_DRIVER) and spec.get("default"):
            fallbacks.append(picked)
        else:
            claims.update(place for place, is_sure in picked.items() if is_sure)
    for picked in fallbacks:
        for place in claims:
            picked.pop(place, None)
    return Assignment(served, len(fallbacks) > 1 or any(count > 1 for count in claims.values()))


@dataclass
class _PoolLookup:
    """Which pools go with which NVIDIADriver, worked out once for all the drivers."""

    config: Config

    @cached_property
    def by_driver_name(self) -> dict[str, int]:
        """Each pool's place, by the name that a driver of its own has."""
        return {driver_name(pool): index for index, pool in enumerate(self.config["pools"] or [])}

    @cached_property
    def served(self) -> list[list[ResolvedPool]]:
        """For each NVIDIADriver, the pools that it surely serves. Raises NotKnown unless all their labels are known."""
        pools = self.config["pools"] or []
        selectors = [known(spec).get("nodeSelector", {}) for spec in self.config["nvidiaDrivers"]]
        for labels in (*selectors, *map(labels_of, pools)):
            map_scalars(labels, known)
        assignment = assign_drivers(self.config, [pool_nodes(self.config, pool) for pool in pools])
        return [[pools[place] for place, is_sure in picked.items() if is_sure] for picked in assignment.served]


@dataclass(frozen=True)
class DriverInEffect:
    """The ClusterPolicy's driver or an NVIDIADriver, read by the ClusterPolicy's spelling: `version`, `gds.enabled`."""

    config: Config
    index: int | None = None
    """Its place in `nvidiaDrivers`, or None for the ClusterPolicy's."""
    lookup: _PoolLookup | None = None

    def __getitem__(self, path: str) -> Any:
        if self.config.unknown:
            # A setting that was wrong is unknown only where it was written, and not in the drivers that inherit it.
            self.config[self.at(path)]
        return self.config[self._effective(path)]

    @property
    def is_object(self) -> bool:
        """Whether it is an NVIDIADriver."""
        return self.index is not None

    @property
    def version(self) -> tuple[int, ...]:
        """The numbers of its version, or () for a digest."""
        return numbers(self["version"] or "")

    @property
    def hosts_vgpus(self) -> bool:
        return self.is_object and self.config["nvidiaDrivers", self.index or 0, "driverType"] == "vgpu-host-manager"

    @property
    def policy_holder(self) -> "DriverInEffect":
        """The driver whose `upgradePolicy` applies to this one: itself, or in older releases the ClusterPolicy's."""
        return self if self.config.release.has(behaviours.UPGRADE_POLICY_PER_DRIVER) else DriverInEffect(self.config)

    @property
    def auto_upgrade(self) -> bool:
        """The upgrade policy's switch, which is on by default only in an NVIDIADriver."""
        holder = self.policy_holder
        switch = holder["upgradePolicy.autoUpgrade"]
        return holder.is_object if switch is None else bool(switch)

    @property
    def upgrades_automatically(self) -> bool:
        """Whether the upgrade controller looks after its pods. It never does for a vGPU manager."""
        if self.hosts_vgpus or (not self.policy_holder.is_object and self.config["sandboxWorkloads.enabled"]):
            return False
        return self.auto_upgrade

    @property
    def max_parallel_upgrades(self) -> int:
        """Zero is no limit."""
        limit = self.policy_holder["upgradePolicy.maxParallelUpgrades"]
        return 1 if limit is None else int(limit)

    @property
    def max_unavailable(self) -> int | str:
        limit: int | str | None = self.policy_holder["upgradePolicy.maxUnavailable"]
        return "25%" if limit is None else limit

    def upgrade_width(self, total: int) -> int:
        """How many nodes its upgrade policy takes down at a time, of `total` under that policy."""
        return min(share_of(self.max_unavailable, total), self.max_parallel_upgrades or total)

    @property
    def is_stock(self) -> bool:
        """Whether it is NVIDIA's data-centre image, from nvcr.io or through `mirror`, so that its tags are known."""
        repository, image = self["repository"] or "", self["image"] or ""
        if self.config["mirror"] is not None and self.config.derived:
            repository = get(self.config.given, self.at("repository"), "nvcr.io/nvidia")
        return f"{repository}/{image}".lstrip("/") == "nvcr.io/nvidia/driver"

    @property
    def origin(self) -> Path:
        """What the user wrote to get it: an entry of `nvidiaDrivers`, a pool's `driver`, or `driver`."""
        if self.index is None:
            return ("driver",)
        if self.config.gave(("nvidiaDrivers", self.index)):
            return ("nvidiaDrivers", self.index)
        name = self.config["nvidiaDrivers", self.index, "name"]
        pool = self._pools.by_driver_name.get(name)
        return ("driver",) if pool is None else ("pools", pool, "driver")

    def at(self, path: str) -> Path:
        """Where the user can edit a setting: in the NVIDIADriver, its pool, or the section that it inherits from."""
        effective = self._effective(path)
        if self.index is None:
            return effective
        origin = self.origin
        own = (*origin, *effective[2:])
        inherits = self.config["nvidiaDrivers", self.index, "inherit"] is not False
        if origin != ("driver",) and (self.config.gave(own) or not inherits):
            return own
        if path == "labels":
            # They are inherited before the operator's own label is added, so the values differ.
            return _in_policy(path)
        shared = [_in_policy(path)]
        if self.hosts_vgpus:
            shared.insert(0, ("vgpuManager", *split_path(path)))
        value = value_at(self.config.values, effective)
        for source in shared:
            if shape_at(self.config.model, source) and not differs(value_at(self.config.values, source), value):
                return source
        if origin[0] == "pools" and path in _FROM_POOL:
            return (*origin[:2], _FROM_POOL[path])
        return _in_policy(path) if origin == ("driver",) else own

    def gave(self, path: str) -> bool:
        return self.config.gave(self.at(path))

    @property
    def most_nodes(self) -> int:
        """How many nodes it can come to serve. Raises NotKnown where no pool tells its size."""
        scaling = [pool for pool in self.config["pools"] or [] if get(pool, "cloud.autoscaling")]
        pools = self.pools_with("name" if scaling else "nodes", "--nodes")
        return sum(known(largest_size(pool)) or 0 for pool in pools)

    def pools_with(self, key: str, option: str) -> list[ResolvedPool]:
        """The pools that it may serve, of those that declare a fact. Raises NotKnown where that cannot be told."""
        pools = (self.config["pools"] or []) if self.index is None else self._pools.served[self.index]
        found = [pool for pool in pools if known(pool.get(key)) is not None]
        if not found:
            _, first = self.config.pools_with(key, option)[0]
            if self.is_object and self["nodeSelector"] and not pools:
                # Where all the pools are alike in this, it does not matter which of them the selector picks.
                if all(pool.get(key) == first[key] for pool in self.config["pools"]):
                    return [first]
                raise NotKnown("which pools an NVIDIADriver selects", "Declare the labels that it selects in `pools`.")
        operand = "vgpu-manager" if self.hosts_vgpus else "driver"
        return [pool for pool in found if gets_driver(self.config, pool, operand)]

    @property
    def _pools(self) -> _PoolLookup:
        return self.lookup or _PoolLookup(self.config)

    def _effective(self, path: str) -> Path:
        if self.index is None:
            return _in_policy(path)
        return ("nvidiaDrivers", self.index, *split_path(DRIVER_SPELLINGS.get(path, path)))


def _in_policy(path: str) -> Path:
    at = split_path(path)
    if at[0] in ("gds", "gdrcopy"):
        return at
    return ("daemonsets" if at[0] in fields(Daemonsets) else "driver", *at)


def opts_out(pool: ResolvedPool, operand: str = "operands") -> bool:
    """Whether a label keeps that operand, or all of them, off the pool's nodes."""
    return any(node_setup.label(pool, DEPLOY_LABEL + name) == "false" for name in (operand, "operands"))


def gets_driver(config: Config, pool: ResolvedPool, operand: str) -> bool:
    """Whether the operator schedules `driver` or `vgpu-manager` on the pool's nodes."""
    # A label that decides this and is not known yet must raise, which a group of nodes does not do.
    deciding = {
        key: node_setup.label(pool, key) for key in (WORKLOAD, DEPLOY_LABEL + operand, f"{DEPLOY_LABEL}operands")
    }
    return deploys_on(
        config, pool_nodes(config, {**pick(pool, ["workload"]), "labels": without_empty(deciding)}), operand
    )


def driver_objects(config: Config) -> list[DriverInEffect]:
    """The NVIDIADrivers, whether or not the operator acts on them."""
    lookup = _PoolLookup(config)
    return [DriverInEffect(config, index, lookup) for index, _ in enumerate(config["nvidiaDrivers"] or [])]


def drivers(config: Config) -> Iterator[DriverInEffect]:
    """The drivers that the operator installs."""
    if serves_nvidia_drivers(config):
        yield from driver_objects(config)
    if config["policyKind"] == "ClusterPolicy" and config["driver.enabled"] and not config["driver.useNvidiaDriverCRD"]:
        yield DriverInEffect(config)


def serves_nvidia_drivers(config: Config) -> bool:
    """Older releases do so whatever the ClusterPolicy says."""
    needs_switch = config["policyKind"] == "ClusterPolicy" and config.release.has(behaviours.NVIDIA_DRIVERS_NEED_SWITCH)
    return not needs_switch or bool(config["driver.useNvidiaDriverCRD"])
