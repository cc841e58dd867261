"""The MIG manager, and what the device plugin and GFD then publish. Source: NVIDIA/mig-parted.

It looks only when a node's layout label or its own pod is new. Until then the last `success` stays. It never cordons
or evicts, so a change fails on a busy node, and is not tried again when the job ends.
"""

from collections import Counter

import yaml

from pulumi_gpu_operator.core.tree import get
from standin.jobs import gpu_pods
from standin.objects import MIG_CONFIG, MIG_STATE, is_ready, labels_of, name_of, node_of

GPUS_PER_NODE = 8
WHOLE_GPUS = [None] * GPUS_PER_NODE
PRODUCT = "NVIDIA-H100-80GB-HBM3"
BUILT_IN = {"all-disabled": [{"devices": "all", "mig-enabled": False}]} | {
    f"all-{profile}": [{"devices": "all", "mig-enabled": True, "mig-devices": {profile: count}}]
    for profile, count in {"1g.10gb": 7, "1g.20gb": 4, "2g.20gb": 3, "3g.40gb": 2, "4g.40gb": 1, "7g.80gb": 1}.items()
}


class MigManager:
    def __init__(self, api, settings):
        self._api, self._settings = api, settings
        self._layouts = {}
        """By node, the instances on each GPU. None is a GPU with MIG off."""
        self._asked_at = {}
        self._answered = {}

    def step(self, install):
        pods = [pod for pod in self._api.list("v1", "Pod", "app=nvidia-mig-manager") if is_ready(pod)]
        nodes = self._api.nodes() if pods else {}
        for pod in pods:
            node = nodes.get(node_of(pod))
            if node is None or MIG_CONFIG not in labels_of(node):
                continue
            name, request = name_of(node), (name_of(pod), labels_of(node)[MIG_CONFIG])
            if self._answered.get(name) == request:
                continue
            if self._settings.now() >= self._asked_at.setdefault(name, self._settings.now()) + self._settings.mig_delay:
                self._apply(install, node, self._layout_for(pod, labels_of(node)[MIG_CONFIG]))
                self._answered[name] = request
                del self._asked_at[name]

    def advertise(self, install, node):
        layout = self._layouts.get(name_of(node), WHOLE_GPUS)
        resources, product = self._settings.allocatable, PRODUCT
        if layout != WHOLE_GPUS:
            mixed = install and get(install.policy, "spec.mig.strategy") == "mixed"
            counts = Counter()
            for instances in layout:
                if instances is None:
                    counts["nvidia.com/gpu"] += 1
                    continue
                for profile, count in instances.items():
                    counts[f"nvidia.com/mig-{profile}" if mixed else "nvidia.com/gpu"] += count
                    product = PRODUCT if mixed else f"{PRODUCT}-MIG-{profile}"
            resources = {name: str(count) for name, count in counts.items()}
        # The kubelet keeps a resource that has gone, at zero.
        gone = {name: "0" for name in get(node, "status.allocatable", {}) if name.startswith("nvidia.com/")}
        self._api.set_status(node, {"capacity": gone | resources, "allocatable": gone | resources})
        if name_of(node) in self._layouts:
            self._api.label(node, {"nvidia.com/gpu.product": product})

    def _apply(self, install, node, layout):
        name = name_of(node)
        if layout != self._layouts.get(name, WHOLE_GPUS):
            self._api.label(node, {MIG_STATE: "pending"})
            if layout is None or gpu_pods(self._api, name):
                self._api.label(node, {MIG_STATE: "failed"})
                return
            self._layouts[name] = layout
            self.advertise(install, node)
        self._api.label(node, {MIG_STATE: "success"})

    def _layout_for(self, pod, name):
        """None where the pod's file has no such layout."""
        layouts = BUILT_IN
        volume = next((volume for volume in get(pod, "spec.volumes", []) if volume["name"] == "config"), None)
        if volume:
            found = self._api.connection.get("v1", "ConfigMap", volume["configMap"]["name"], self._api.namespace)
            if found:
                layouts = yaml.safe_load(found["data"]["config.yaml"])["mig-configs"]
        if name not in layouts:
            return None
        layout = list(WHOLE_GPUS)
        for entry in layouts[name]:
            for index in range(GPUS_PER_NODE) if entry["devices"] == "all" else entry["devices"]:
                layout[index] = entry.get("mig-devices", {}) if entry["mig-enabled"] else None
        return layout
