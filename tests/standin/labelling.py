"""The controller that labels GPU nodes. Source: controllers/nodelabeling_controller.go in NVIDIA/gpu-operator.

It assigns owners only when something wakes it. Of the selectors, it watches just that of a node's present owner, so a
node stays with the default NVIDIADriver when it gains a pool's label.
"""

from pulumi_gpu_operator.core.tree import get
from standin.objects import DEPLOY, DRIVERS, MIG_CONFIG, OWNER, has_gpu, labels_of, name_of, selects
from standin.operands import OPERANDS


class NodeLabeller:
    def __init__(self, api):
        self._api = api
        self._seen = set()

    def step(self, install):
        nodes = [node for node in self._api.nodes().values() if has_gpu(node)]
        for node in nodes:
            defaults = _default_labels(install, node)
            if missing := {key: value for key, value in defaults.items() if key not in labels_of(node)}:
                # The version keeps a default from overwriting a label that came after the node was read.
                version = node["metadata"]["resourceVersion"]
                self._api.update(node, {"metadata": {"labels": missing, "resourceVersion": version}})
        if not install.has_owners:
            return
        others = self._watched_objects(install)
        if not others | _watched_labels(install, nodes) <= self._seen:
            for node in nodes:
                self._api.label(node, {OWNER: _rightful_owner(install, node)})
        self._seen = others | _watched_labels(install, nodes)

    def _watched_objects(self, install):
        specs = tuple((name_of(item), item["metadata"]["generation"]) for item in (install.policy, *install.drivers))
        pods = self._api.list("v1", "Pod", DRIVERS)
        return {specs} | {(name_of(pod), get(pod, "status.phase")) for pod in pods}


def _watched_labels(install, nodes):
    watched = set()
    for node in nodes:
        keys = [OWNER, *get(install.owner_of(node), "spec.nodeSelector", {})]
        watched.add((name_of(node), *map(labels_of(node).get, keys)))
    return watched


def _default_labels(install, node):
    operands = {"driver", *(label for _, _, label, _ in OPERANDS)}
    labels = {"nvidia.com/gpu.present": "true"} | {DEPLOY + name: "true" for name in operands}
    manager = get(install.policy, "spec.migManager", {})
    if labels_of(node).get("nvidia.com/mig.capable") != "true":
        del labels[DEPLOY + "mig-manager"]
    elif manager.get("enabled", True) and get(manager, "config.default") == "all-disabled":
        labels[MIG_CONFIG] = "all-disabled"
    return labels


def _rightful_owner(install, node):
    default_last = sorted(install.drivers, key=lambda driver: driver["spec"].get("default", False))
    return next((name_of(driver) for driver in default_last if selects(driver, node)), None)
