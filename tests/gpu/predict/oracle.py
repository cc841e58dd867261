"""What runs on a node, worked out from rendered objects alone. It shares no code with the prediction."""

from dataclasses import dataclass

import yaml

# No operand sets this on the node, so it stays as it is.
UNCHANGED = object()


class OverlapError(Exception):
    """Two NVIDIADrivers select one node, or two objects have one name. Neither can be installed."""


@dataclass(frozen=True)
class Driver:
    daemon_set: tuple
    """If this changes, the node's driver pod is deleted whatever the upgrade policy says."""
    build: str
    rolls_out: bool


class Cluster:
    def __init__(self, objects, version):
        self.series = tuple(int(part) for part in version[1:].split(".")[:2])
        by_kind = {}
        for item in objects:
            if by_kind.setdefault(item["kind"], {}).setdefault(item["metadata"]["name"], item) is not item:
                raise OverlapError
        (policy,) = by_kind["ClusterPolicy"].values()
        self.policy = policy["spec"]
        self.drivers = {name: item["spec"] for name, item in by_kind.get("NVIDIADriver", {}).items()}
        self.config_maps = {name: item["data"] for name, item in by_kind.get("ConfigMap", {}).items()}
        self.patches = {name: item["metadata"]["labels"] for name, item in by_kind.get("Node", {}).items()}
        self.sandbox = self.policy["sandboxWorkloads"]

    def labels(self, name, own):
        return own | self.patches.get(name, {})

    def workload(self, labels):
        if not self.sandbox.get("enabled"):
            return "container"
        return labels.get("nvidia.com/gpu.workload.config", self.sandbox.get("defaultWorkload", "container"))

    def mode(self, labels):
        workload = self.workload(labels)
        return "kata" if workload == "vm-passthrough" and self.sandbox.get("mode") == "kata" else workload

    def cc_mode(self, labels):
        manager = self.policy["ccManager"]
        is_deployed = manager.get("enabled") and (self.sandbox.get("mode") == "kata" or self.series < (26, 3))
        if self.workload(labels) == "container" or not is_deployed:
            return UNCHANGED
        return labels.get("nvidia.com/cc.mode", manager.get("defaultMode", "off"))

    def mig_layout(self, labels):
        if self.workload(labels) != "container":
            return UNCHANGED
        name = labels.get("nvidia.com/mig.config", "all-disabled")
        layout = self._layout("migManager", "mig-configs", name)
        if layout is UNCHANGED or isinstance(layout, str):
            return [] if layout == "all-disabled" else layout
        return [entry for entry in layout if entry["mig-enabled"]]

    def vgpu_devices(self, labels):
        if self.workload(labels) != "vm-vgpu":
            return UNCHANGED
        default = self.policy["vgpuDeviceManager"].get("config", {}).get("default") or "default"
        return self._layout("vgpuDeviceManager", "vgpu-configs", labels.get("nvidia.com/vgpu.config", default))

    def _layout(self, section, key, name):
        manager = self.policy[section]
        if not manager.get("enabled"):
            return UNCHANGED
        config_map = self.config_maps.get(manager.get("config", {}).get("name"))
        if config_map is None:
            return name if name.startswith(("all-", "default")) else UNCHANGED
        return yaml.safe_load(config_map["config.yaml"])[key].get(name, UNCHANGED)

    def driver(self, labels):
        workload = self.workload(labels)
        if workload == "vm-passthrough":
            return None
        hosts_vgpus = workload == "vm-vgpu"
        shared_policy = self.policy["driver"].get("upgradePolicy", {})
        rolls_out = _rolls_out(shared_policy, False) and not self.sandbox.get("enabled")
        if not self.policy["driver"].get("useNvidiaDriverCRD"):
            section = "vgpuManager" if hosts_vgpus else "driver"
            spec = self.policy[section]
            return _driver(section, spec, rolls_out and not hosts_vgpus) if spec.get("enabled") else None
        if (name := self._owner(labels)) is None:
            return None
        spec = self.drivers[name]
        if (spec["driverType"] == "vgpu-host-manager") != hosts_vgpus:
            return None
        if self.series >= (26, 7):
            rolls_out = _rolls_out(spec.get("upgradePolicy", {}), True)
        return _driver(f"NVIDIADriver/{name}", spec, rolls_out and not hosts_vgpus)

    def _owner(self, labels):
        names = [name for name, spec in self.drivers.items() if spec.get("nodeSelector", {}).items() <= labels.items()]
        names = [name for name in names if not self.drivers[name].get("default")] or names
        if len(names) > 1:
            raise OverlapError
        return names[0] if names else None


def _rolls_out(policy, default):
    return policy.get("autoUpgrade", default) and policy.get("maxUnavailable") not in (0, "0%")


def _driver(owner, spec, rolls_out):
    daemon_set = (owner, spec.get("driverType"), bool(spec.get("usePrecompiled")))
    return Driver(daemon_set, repr([spec.get(key) or None for key in ("repository", "version", "env")]), rolls_out)


def disruptions(before, after, name, own_labels):
    """What changes on the node by itself, without anyone deleting a pod."""
    was, now = before.labels(name, own_labels), after.labels(name, own_labels)
    found = []
    old, new = before.driver(was), after.driver(now)
    if old and (new is None or new.daemon_set != old.daemon_set):
        found.append("driver moves")
    elif old and new.rolls_out and not old.rolls_out:
        # The pod may be older than the old configuration.
        found.append("driver resumes")
    elif old and new.rolls_out and new.build != old.build:
        found.append("driver changes")
    if before.mode(was) != after.mode(now):
        found.append("mode changes")
    for what, read, untouched in (
        ("mode changes", Cluster.cc_mode, "off"),
        ("MIG changes", Cluster.mig_layout, []),
        ("vGPUs change", Cluster.vgpu_devices, None),
    ):
        old_value, new_value = read(before, was), read(after, now)
        if new_value is not UNCHANGED and new_value != (untouched if old_value is UNCHANGED else old_value):
            found.append(what)
    return found
