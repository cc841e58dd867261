"""Plays NVIDIA's controller and the kubelets on a harness cluster. Kubernetes' own controller makes the pods.

It reads only the live custom resources, never the library's prediction, and has the real controller's faults: it
writes no observedGeneration, calls a DaemonSet with no pods yet ready, and does not undo a hand edit.
It knows the operands for containers, and not those for virtual machines or DRA.

    with StandIn(cluster) as standin:    # runs in the background; or call `step()` yourself
        standin.missing_images.add("driver:999")
"""

import hashlib
import json
import threading

from pulumi_gpu_operator.cluster.connection import connect
from pulumi_gpu_operator.cluster.kubeconfig import Target
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import get

NFD = "feature.node.kubernetes.io/"
DEPLOY = "nvidia.com/gpu.deploy."
HASH = "nvidia.com/last-applied-hash"
UPGRADE = "nvidia.com/gpu-driver-upgrade-state"
OWNER = "nvidia.com/gpu-operator.driver.owner"
GPU_TOLERATION = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
# A section, its DaemonSet, the label that puts it on a node, and whether it is on unless switched off.
OPERANDS = [
    ("toolkit", "nvidia-container-toolkit-daemonset", "container-toolkit", True),
    ("validator", "nvidia-operator-validator", "operator-validator", True),
    ("devicePlugin", "nvidia-device-plugin-daemonset", "device-plugin", True),
    ("devicePlugin", "nvidia-device-plugin-mps-control-daemon", "device-plugin", True),
    ("dcgm", "nvidia-dcgm", "dcgm", True),
    ("dcgmExporter", "nvidia-dcgm-exporter", "dcgm-exporter", True),
    ("gfd", "gpu-feature-discovery", "gpu-feature-discovery", True),
    ("migManager", "nvidia-mig-manager", "mig-manager", True),
    ("nodeStatusExporter", "nvidia-node-status-exporter", "node-status-exporter", False),
]


class StandIn:
    def __init__(self, cluster, namespace="gpu-operator"):
        self.api = connect(Target(cluster.kubeconfig))
        self.namespace = namespace
        self.reconciles = True
        """False is a controller that is down or panics: statuses and DaemonSets stay as they are."""
        self.starts_pods = True
        self.missing_images = set()
        """An image with any of these in its name cannot be pulled."""
        self.undrainable = set()
        """Nodes on which a driver upgrade fails."""
        self.allocatable = {"nvidia.com/gpu": "8"}
        """What a node advertises once its device plugin runs."""

    def __enter__(self):
        self._stop, self._crash = threading.Event(), None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        self.api.close()
        if self._crash:
            raise self._crash

    def _run(self):
        while not self._stop.wait(0.3):
            try:
                self.step()
            except ConfigError:
                continue  # Objects come and go under it while Pulumi runs.
            except Exception as crash:
                self._crash = crash
                return

    def step(self):
        self._kubelets()
        policies = sorted(self._all("nvidia.com/v1", "ClusterPolicy"), key=lambda p: p["metadata"]["creationTimestamp"])
        if self.reconciles and policies and not policies[0]["metadata"].get("deletionTimestamp"):
            self._reconcile(policies[0])

    def _all(self, version, kind):
        return list(self.api.list(version, kind, self.namespace))

    def _kubelets(self):
        for deployment in self._all("apps/v1", "Deployment"):
            count = deployment["spec"]["replicas"]
            up = count if not self._unpullable(deployment["spec"]["template"]["spec"]) else 0
            status = {"replicas": count, "updatedReplicas": count, "readyReplicas": up, "availableReplicas": up}
            self._status(deployment, status | {"observedGeneration": deployment["metadata"]["generation"]})
        for pod in self._all("v1", "Pod") if self.starts_pods else []:
            if container := self._unpullable(pod["spec"]):
                waiting = {"reason": "ErrImagePull", "message": f"{container['image']}: not found"}
                state = {"ready": False, "restartCount": 0, "imageID": "", "state": {"waiting": waiting}}
                state |= {"name": container["name"], "image": container["image"]}
                self._status(pod, {"containerStatuses": [state]})
            elif not _is_ready(pod):
                if get(pod, "metadata.labels.app") == "nvidia-device-plugin-daemonset":
                    resources = {"capacity": self.allocatable, "allocatable": self.allocatable}
                    self._status(_node(_node_of(pod)), resources)
                conditions = [{"type": "Ready", "status": "True"}]
                self._status(pod, {"phase": "Running", "conditions": conditions, "containerStatuses": None})

    def _unpullable(self, pod):
        containers = [*pod.get("initContainers", []), *pod["containers"]]
        return next((c for c in containers if any(part in c["image"] for part in self.missing_images)), None)

    def _reconcile(self, policy):
        spec, nodes = policy["spec"], self._all("v1", "Node")
        gpu_nodes = [node for node in nodes if _labels(node).get(f"{NFD}pci-10de.present")]
        for node in gpu_nodes:
            names = {"driver", *(label for _, _, label, _ in OPERANDS)}
            names -= set() if _labels(node).get("nvidia.com/mig.capable") == "true" else {"mig-manager"}
            labels = {"nvidia.com/gpu.present": "true"} | {DEPLOY + name: "true" for name in names}
            self._label(node, {key: value for key, value in labels.items() if key not in _labels(node)})
        if not gpu_nodes:
            labelled = any(key.startswith(NFD) for node in nodes for key in _labels(node))
            for resource in (policy, *self._all("nvidia.com/v1alpha1", "NVIDIADriver")):
                self._report(resource, True, "NoGPUNodes" if labelled else "NFDLabelsMissing")
            return
        if any(f"{NFD}system-os_release.ID" not in _labels(node) for node in gpu_nodes):
            return
        self._converge(policy, list(_operands(spec, gpu_nodes)))
        drivers = self._all("nvidia.com/v1alpha1", "NVIDIADriver") if spec["driver"].get("useNvidiaDriverCRD") else []
        for driver in drivers:
            self._converge(driver, list(_pool_drivers(driver, self._own_nodes(driver, drivers, gpu_nodes))))
        if get(spec, "driver.upgradePolicy.autoUpgrade"):
            self._upgrade_one_node(gpu_nodes)

    def _own_nodes(self, driver, drivers, nodes):
        def selects(other, node):
            return other["spec"].get("nodeSelector", {}).items() <= _labels(node).items()

        rivals = [other for other in drivers if driver["spec"].get("default") and other is not driver]
        own = [node for node in nodes if selects(driver, node) and not any(selects(other, node) for other in rivals)]
        for node in own:
            self._label(node, {OWNER: driver["metadata"]["name"]})
        return own

    def _converge(self, owner, wanted):
        reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True}
        reference |= {key: owner["metadata"][key] for key in ("name", "uid")}
        live = {
            item["metadata"]["name"]: item
            for item in self._all("apps/v1", "DaemonSet")
            if get(item, ("metadata", "ownerReferences", 0, "uid")) == reference["uid"]
        }
        ready = True
        for name, spec in wanted:
            found, digest = live.pop(name, None), _digest(spec)
            if get(found, ("metadata", "annotations", HASH)) != digest:
                metadata = {"name": name, "namespace": self.namespace, "ownerReferences": [reference]}
                metadata |= {"annotations": {HASH: digest}, "labels": spec["template"]["metadata"]["labels"]}
                manifest = {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": metadata, "spec": spec}
                self.api.apply(manifest, manager="gpu-operator", force=True)
                ready &= found is None
            else:
                desired = get(found, "status.desiredNumberScheduled")
                ready &= all(found["status"].get(k, 0) == desired for k in ("numberReady", "updatedNumberScheduled"))
        for unwanted in live.values():
            self.api.delete(unwanted)
        self._report(owner, ready, "Reconciled" if ready else "OperandNotReady")

    def _upgrade_one_node(self, nodes):
        daemon_sets = {item["metadata"]["name"]: item for item in self._all("apps/v1", "DaemonSet")}
        pods = {_node_of(pod): pod for pod in self._all("v1", "Pod") if "driver" in get(pod, "metadata.labels.app", "")}
        busy = False
        for node in sorted(nodes, key=lambda node: not get(node, "spec.unschedulable")):
            name, state = node["metadata"]["name"], _labels(node).get(UPGRADE, "upgrade-done")
            owner = daemon_sets.get(get(pods.get(name), "metadata.labels.app"))
            generation = get(owner, ("metadata", "annotations", "deprecated.daemonset.template.generation"))
            outdated = owner and _labels(pods[name])["pod-template-generation"] != generation
            if owner and not outdated and _is_ready(pods[name]):
                self._upgrade_state(node, "upgrade-done", cordon=False if state != "upgrade-done" else None)
            elif outdated and busy:
                self._upgrade_state(node, "upgrade-required")
            elif outdated and state != "upgrade-failed":
                failed = name in self.undrainable
                self._upgrade_state(node, "upgrade-failed" if failed else "pod-restart-required", cordon=True)
                if not failed:
                    self.api.delete(pods[name])
                busy = True
            else:
                busy |= state != "upgrade-done"

    def _upgrade_state(self, node, state, cordon=None):
        if _labels(node).get(UPGRADE) != state:
            spec = {} if cordon is None else {"unschedulable": cordon}
            self.api.patch(node, {"metadata": {"labels": {UPGRADE: state}}, "spec": spec})

    def _report(self, resource, ready, reason):
        rows = [("Ready", "True", reason), ("Error", "False", "Ready")]
        rows = rows if ready else [("Ready", "False", "Error"), ("Error", "True", reason)]
        stamp = {"message": "", "lastTransitionTime": resource["metadata"]["creationTimestamp"]}
        conditions = [{"type": kind, "status": status, "reason": why, **stamp} for kind, status, why in rows]
        state = "ready" if ready else "notReady"
        self._status(resource, {"state": state, "namespace": self.namespace, "conditions": conditions})

    def _status(self, item, status):
        if any(get(item, ("status", key)) != (value or None) for key, value in status.items()):
            self.api.patch(item, {"status": status}, subresource="status")

    def _label(self, node, labels):
        if not labels.items() <= _labels(node).items():
            self.api.patch(node, {"metadata": {"labels": labels}})


def _operands(spec, nodes):
    common, driver = spec["daemonsets"], spec["driver"]
    for key, name, label, default in OPERANDS:
        if spec.get(key, {}).get("enabled", default):
            selector = {DEPLOY + label: "true"} | ({"nvidia.com/mps.capable": "true"} if "mps" in name else {})
            images = [_image(spec["validator"]), _image(spec[key])]
            yield _daemon_set(name, selector, images, spec[key], common, common.get("updateStrategy"))
    if driver.get("enabled", True) and not driver.get("useNvidiaDriverCRD"):
        kernels = {_labels(node)[f"{NFD}kernel-version.full"] for node in nodes}
        for kernel in sorted(kernels) if driver.get("usePrecompiled") else [""]:
            system = _system(nodes[0])
            name = "nvidia-driver-daemonset" + (f"-{kernel}-{system}" if kernel else "")
            yield _driver(name, {}, driver, spec, common, system, kernel)


def _pool_drivers(driver, nodes):
    spec = driver["spec"]
    common = {**spec, "tolerations": [GPU_TOLERATION, *spec.get("tolerations", [])]}
    keys = [f"{NFD}system-os_release.ID", f"{NFD}system-os_release.VERSION_ID"]
    pools = {(_system(n), _labels(n)[f"{NFD}kernel-version.full"] * spec.get("usePrecompiled", 0)): n for n in nodes}
    for (system, kernel), node in pools.items():
        selector = {key: _labels(node)[key] for key in keys} | {OWNER: driver["metadata"]["name"]}
        name = f"nvidia-{spec['driverType']}-driver-{system}-{_digest([driver['metadata']['uid'], kernel])}"
        yield _driver(name, selector | spec.get("nodeSelector", {}), spec, spec, common, system, kernel)


def _driver(name, selector, driver, sidecars, common, system, kernel):
    selector = {DEPLOY + "driver": "true", **selector} | ({f"{NFD}kernel-version.full": kernel} if kernel else {})
    suffix = f"-{kernel}-{system}" if kernel else f"-{system}"
    images = [_image(driver["manager"])] if get(driver, "manager.image") else []
    images += [_image(sidecars[key], suffix) for key in ("gds", "gdrcopy") if get(sidecars, (key, "enabled"))]
    return _daemon_set(name, selector, [*images, _image(driver, suffix)], driver, common, "OnDelete")


def _daemon_set(name, selector, images, section, common, strategy):
    containers = [{"name": f"c{index}", "image": image} for index, image in enumerate(images)]
    containers[-1] |= {key: section[key] for key in ("env", "args", "resources") if section.get(key)}
    pod = {"nodeSelector": selector, "containers": containers}
    pod |= {"tolerations": common.get("tolerations") or [GPU_TOLERATION]}
    pod |= {"priorityClassName": common.get("priorityClassName") or "system-node-critical"}
    metadata = {"labels": {**common.get("labels", {}), "app": name[:63]}, "annotations": common.get("annotations", {})}
    return name, {
        "selector": {"matchLabels": {"app": name[:63]}},
        "updateStrategy": {"type": strategy or "RollingUpdate"},
        "template": {"metadata": metadata, "spec": pod},
    }


def _image(section, suffix=""):
    if not section.get("repository") and not section.get("version"):
        return section.get("image", "from-the-operators-environment")
    name, version = f"{section.get('repository')}/{section['image']}", section.get("version", "")
    return f"{name}@{version}" if version.startswith("sha256:") else f"{name}:{version}{suffix}"


def _system(node):
    return _labels(node)[f"{NFD}system-os_release.ID"] + _labels(node)[f"{NFD}system-os_release.VERSION_ID"]


def _digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:10]


def _labels(item):
    return item["metadata"].get("labels", {})


def _node(name):
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}


def _node_of(pod):
    terms = get(pod, "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms")
    return get(terms, (0, "matchFields", 0, "values", 0))


def _is_ready(pod):
    return {"type": "Ready", "status": "True"}.items() <= get(pod, ("status", "conditions", 0), {}).items()
