"""The controllers that turn a ClusterPolicy and NVIDIADrivers into DaemonSets, and report on them.

Like NVIDIA's, they write no observedGeneration, call a DaemonSet with no pods yet ready, and do not undo a hand edit.
"""

import hashlib
import json

from pulumi_gpu_operator.core.tree import get, pick
from standin.objects import COMPONENT, DEPLOY, NFD, OWNER, has_gpu, labels_of, name_of, owner_uid

HASH = "nvidia.com/last-applied-hash"
OS_LABELS = (f"{NFD}system-os_release.ID", f"{NFD}system-os_release.VERSION_ID")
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


def reconcile(api, install):
    nodes = list(api.nodes().values())
    gpu_nodes = [node for node in nodes if has_gpu(node)]
    if not gpu_nodes:
        labelled = any(key.startswith(NFD) for node in nodes for key in labels_of(node))
        for resource in (install.policy, *api.list("nvidia.com/v1alpha1", "NVIDIADriver")):
            _report(api, resource, True, "NoGPUNodes" if labelled else "NFDLabelsMissing")
        return
    if any(OS_LABELS[0] not in labels_of(node) for node in gpu_nodes):
        return
    daemon_sets = api.list("apps/v1", "DaemonSet")
    _converge(api, install.policy, _operands(install.policy["spec"], gpu_nodes), daemon_sets)
    for driver in install.drivers:
        _converge(api, driver, _pool_drivers(install, driver, gpu_nodes), daemon_sets)


def _converge(api, owner, wanted, daemon_sets):
    reference = pick(owner, ("apiVersion", "kind")) | pick(owner["metadata"], ("name", "uid")) | {"controller": True}
    live = {name_of(item): item for item in daemon_sets if owner_uid(item) == reference["uid"]}
    ready = True
    for name, spec in wanted:
        found, digest = live.pop(name, None), _digest(spec)
        if get(found, ("metadata", "annotations", HASH)) != digest:
            metadata = {"name": name, "namespace": api.namespace, "ownerReferences": [reference]}
            metadata |= {"annotations": {HASH: digest}, "labels": spec["template"]["metadata"]["labels"]}
            manifest = {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": metadata, "spec": spec}
            api.connection.apply(manifest, manager="gpu-operator", force=True)
            ready &= found is None
        else:
            desired = get(found, "status.desiredNumberScheduled")
            ready &= all(found["status"].get(key, 0) == desired for key in ("numberReady", "updatedNumberScheduled"))
    for unwanted in live.values():
        api.connection.delete(unwanted)
    _report(api, owner, ready, "Reconciled" if ready else "OperandNotReady")


def _report(api, resource, ready, reason):
    if ready:
        rows = [("Ready", "True", reason), ("Error", "False", "Ready")]
    else:
        rows = [("Ready", "False", "Error"), ("Error", "True", reason)]
    stamp = {"message": "", "lastTransitionTime": resource["metadata"]["creationTimestamp"]}
    conditions = [{"type": kind, "status": status, "reason": why, **stamp} for kind, status, why in rows]
    state = "ready" if ready else "notReady"
    # On a copy, since the rest of this step must go on seeing the spec that it began with.
    api.set_status(dict(resource), {"state": state, "namespace": api.namespace, "conditions": conditions})


def _operands(spec, nodes):
    common, driver = spec["daemonsets"], spec["driver"]
    for key, name, label, default in OPERANDS:
        if spec.get(key, {}).get("enabled", default):
            selector = {DEPLOY + label: "true"} | ({"nvidia.com/mps.capable": "true"} if "mps" in name else {})
            images = [_image(spec["validator"]), _image(spec[key])]
            yield _daemon_set(name, selector, images, spec[key], common, common.get("updateStrategy"))
    if driver.get("enabled", True) and not driver.get("useNvidiaDriverCRD"):
        kernels = {labels_of(node)[f"{NFD}kernel-version.full"] for node in nodes}
        for kernel in sorted(kernels) if driver.get("usePrecompiled") else [""]:
            system = _system(nodes[0])
            name = "nvidia-driver-daemonset" + (f"-{kernel}-{system}" if kernel else "")
            yield _driver(name, {}, driver, spec, common, system, kernel)


def _pool_drivers(install, driver, gpu_nodes):
    spec, own = driver["spec"], driver["spec"].get("nodeSelector", {})
    if install.has_owners:
        own = own | {OWNER: name_of(driver)}
    common = {**spec, "tolerations": [GPU_TOLERATION, *spec.get("tolerations", [])]}
    pools = {}
    for node in gpu_nodes:
        if own.items() <= labels_of(node).items():
            kernel = labels_of(node)[f"{NFD}kernel-version.full"] if spec.get("usePrecompiled") else ""
            pools[_system(node), kernel] = pick(labels_of(node), OS_LABELS)
    for (system, kernel), selector in pools.items():
        name = f"nvidia-{spec['driverType']}-driver-{system}-{_digest([driver['metadata']['uid'], kernel])}"
        yield _driver(name, selector | own, spec, spec, common, system, kernel)


def _driver(name, selector, driver, sidecars, common, system, kernel):
    selector = {DEPLOY + "driver": "true", **selector} | ({f"{NFD}kernel-version.full": kernel} if kernel else {})
    suffix = f"-{kernel}-{system}" if kernel else f"-{system}"
    images = [_image(driver["manager"])] if get(driver, "manager.image") else []
    images += [_image(sidecars[key], suffix) for key in ("gds", "gdrcopy") if get(sidecars, (key, "enabled"))]
    common = common | {"labels": common.get("labels", {}) | {COMPONENT: "nvidia-driver"}}
    return _daemon_set(name, selector, [*images, _image(driver, suffix)], driver, common, "OnDelete")


def _daemon_set(name, selector, images, section, common, strategy):
    containers = [{"name": f"c{index}", "image": image} for index, image in enumerate(images)]
    containers[-1] |= {key: section[key] for key in ("env", "args", "resources") if section.get(key)}
    pod = {"nodeSelector": selector, "containers": containers, "terminationGracePeriodSeconds": 0}
    if config_map := get(section, "config.name"):
        pod["volumes"] = [{"name": "config", "configMap": {"name": config_map}}]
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
    return "".join(labels_of(node)[key] for key in OS_LABELS)


def _digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:10]
