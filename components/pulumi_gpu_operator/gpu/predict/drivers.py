"""The drivers in effect: their settings, where the user wrote each, and the pools that they serve."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pulumi_gpu_operator.core.comparison import differs, value_at
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown, known
from pulumi_gpu_operator.core.kubernetes.selectors import Selectors
from pulumi_gpu_operator.core.model.fields import fields, shape_at
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.tree import Path, Tree, get, steps
from pulumi_gpu_operator.fleet.pools import labels_of
from pulumi_gpu_operator.gpu.model.shared import Daemonsets
from pulumi_gpu_operator.gpu.model.template import DEPLOY_LABEL
from pulumi_gpu_operator.gpu.resolve.drivers import RESPELT
from pulumi_gpu_operator.gpu.resolve.pool_drivers import driver_name
from pulumi_gpu_operator.gpu.resolve.workloads import node_workload

from . import node_setup

# A pool's driver takes these from the pool's own fields.
_FROM_POOL = {"nodeSelector": "nodeSelector", "tolerations": "taints"}


@dataclass
class _Fleet:
    """Which pools go with which NVIDIADriver, worked out once for all of them."""

    config: Config

    @cached_property
    def made_for(self) -> dict[str, int]:
        """For the name of a driver that a pool would get, the pool's place."""
        return {driver_name(pool): index for index, pool in enumerate(self.config["pools"] or [])}

    @cached_property
    def selected(self) -> dict[int | None, list[Tree]]:
        """For each NVIDIADriver's place, the pools that its selector picks. Under None are those that none does."""
        own = {i: self.config["nvidiaDrivers", i, "nodeSelector"] for i in range(len(self.config["nvidiaDrivers"]))}
        selectors, pools = Selectors({i: _all_known(labels) for i, labels in own.items() if labels}), defaultdict(list)
        for pool in self.config["pools"] or []:
            carried = labels_of({key: _all_known(pool.get(key, {})) for key in ("labels", "nodeSelector")})
            for index in selectors.matching(carried) or (None,):
                pools[index].append(pool)
        return pools


def _all_known(labels: Tree) -> Tree:
    return {key: known(value) for key, value in labels.items()}


@dataclass(frozen=True)
class DriverInEffect:
    """The ClusterPolicy's driver or an NVIDIADriver, read by the ClusterPolicy's spelling: `version`, `gds.enabled`."""

    config: Config
    index: int | None = None
    """Its place in `nvidiaDrivers`, or None for the ClusterPolicy's."""
    fleet: _Fleet | None = None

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
        pool = (self.fleet or _Fleet(self.config)).made_for.get(name)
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
            shared.insert(0, ("vgpuManager", *steps(path)))
        value = value_at(self.config.values, effective)
        for source in shared:
            if shape_at(self.config.model, source) and not differs(value_at(self.config.values, source), value):
                return source
        if origin[0] == "pools" and path in _FROM_POOL:
            return (*origin[:2], _FROM_POOL[path])
        return _in_policy(path) if origin == ("driver",) else own

    def gave(self, path: str) -> bool:
        return self.config.gave(self.at(path))

    def pools_with(self, key: str, option: str) -> list[Tree]:
        """The pools that it may serve, of those that declare a fact. Raises NotKnown where that cannot be told."""
        has_selector = self.is_object and bool(self["nodeSelector"])
        pools = self.fleet.selected[self.index if has_selector else None] if self.fleet else self.config["pools"] or []
        if not (found := [pool for pool in pools if known(pool.get(key)) is not None]):
            (_, first), *_ = self.config.pools_with(key, option)
            if has_selector and not pools:
                # Where all the pools are alike in this, it does not matter which of them the selector picks.
                if all(pool.get(key) == first[key] for pool in self.config["pools"]):
                    return [first]
                raise NotKnown("which pools an NVIDIADriver selects", "Declare the labels that it selects in `pools`.")
        operand = "vgpu-manager" if self.hosts_vgpus else "driver"
        return [pool for pool in found if gets_driver(self.config, pool, operand)]

    def _effective(self, path: str) -> Path:
        if self.index is None:
            return _in_policy(path)
        return ("nvidiaDrivers", self.index, *steps(RESPELT.get(path, path)))


def _in_policy(path: str) -> Path:
    at = steps(path)
    if at[0] in ("gds", "gdrcopy"):
        return at
    return ("daemonsets" if at[0] in fields(Daemonsets) else "driver", *at)


def opts_out(pool: Tree, operand: str = "operands") -> bool:
    """Whether a label keeps that operand, or all of them, off the pool's nodes."""
    return any(node_setup.label(pool, DEPLOY_LABEL + name) == "false" for name in (operand, "operands"))


def gets_driver(config: Config, pool: Tree, operand: str) -> bool:
    """Whether the operator schedules `driver` or `vgpu-manager` on the pool's nodes."""
    workload = node_workload(pool) if "workload" in pool else node_setup.workload(config, pool)
    return workload == ("container" if operand == "driver" else "vm-vgpu") and not opts_out(pool, operand)


def driver_objects(config: Config) -> list[DriverInEffect]:
    """The NVIDIADrivers, whether or not the operator acts on them."""
    fleet = _Fleet(config)
    return [DriverInEffect(config, index, fleet) for index, _ in enumerate(config["nvidiaDrivers"] or [])]


def drivers(config: Config) -> Iterator[DriverInEffect]:
    """The drivers that the operator installs."""
    if config["driver.useNvidiaDriverCRD"] or config["policyKind"] != "ClusterPolicy":
        yield from driver_objects(config)
    elif config["driver.enabled"]:
        yield DriverInEffect(config)
