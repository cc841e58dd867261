"""The scheduler and the kubelets, with what NVIDIA's driver manager, validator and device plugin do as they start."""

from pulumi_gpu_operator.core.tree import get
from standin.jobs import gpu_pods
from standin.objects import driver_settings, is_driver, is_ready, is_terminating, labels_of, name_of, node_of

READY = {"ready": True, "restartCount": 0, "state": {"running": {}}}
UNREADY = {"ready": False, "restartCount": 0, "state": {"running": {}}}
CRASHING = {"ready": False, "restartCount": 11, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}


class Kubelets:
    def __init__(self, api, settings, mig_manager):
        self._api, self._settings, self._mig_manager = api, settings, mig_manager
        self._loaded = {}
        """By node, the settings of the driver whose modules are in the kernel."""

    def step(self, install):
        for deployment in self._api.list("apps/v1", "Deployment"):
            self._run_deployment(deployment)
        nodes = self._api.nodes()
        drivers = {}
        pods = list(self._api.connection.list("v1", "Pod"))
        # Drivers go first, since a validator depends on its node's driver.
        for pod in sorted(pods, key=is_driver, reverse=True):
            node = nodes.get(node_of(pod))
            is_ours = pod["metadata"]["namespace"] == self._api.namespace
            if node is None:
                if is_ours and get(pod, "spec.nodeName"):
                    self._api.remove(pod)
            elif not is_ready(node):
                continue
            elif is_terminating(pod):
                self._api.remove(pod)
            elif is_ours and self._schedule(pod, node) and self._settings.starts_pods:
                self._run_pod(install, pod, node, drivers.get(name_of(node)))
                if is_driver(pod):
                    drivers[name_of(node)] = pod

    def _run_deployment(self, deployment):
        count = deployment["spec"]["replicas"]
        containers = deployment["spec"]["template"]["spec"]["containers"]
        up = count if all(self._state_of(container) == READY for container in containers) else 0
        status = {"replicas": count, "updatedReplicas": count, "readyReplicas": up, "availableReplicas": up}
        self._api.set_status(deployment, status | {"observedGeneration": deployment["metadata"]["generation"]})

    def _schedule(self, pod, node):
        """Returns whether the pod may start."""
        if get(pod, "spec.nodeName"):
            return True
        if not self._settings.schedules:
            return False
        # Once bound, a pod with a grace period could not be deleted after the stand-in has stopped.
        return pod["spec"]["terminationGracePeriodSeconds"] > 0 or self._api.bind(pod, name_of(node))

    def _run_pod(self, install, pod, node, driver):
        containers, app = pod["spec"]["containers"], labels_of(pod).get("app")
        states = [self._state_of(container) for container in containers]
        if is_driver(pod) and all(state == READY for state in states) and not self._load_driver(install, pod, node):
            states[0] = CRASHING | {"restartCount": 1}
        if app == "nvidia-operator-validator" and driver and not self._passes_validation(driver):
            states[-1] = UNREADY
        ready = all(state == READY for state in states)
        if ready and not is_ready(pod) and app == "nvidia-device-plugin-daemonset":
            self._mig_manager.advertise(install, node)
        statuses = [
            {"name": container["name"], "image": container["image"], "imageID": "", "lastState": {}, **state}
            for container, state in zip(containers, states, strict=True)
        ]
        started = any("running" in state["state"] for state in states)
        if _summary(statuses) != _summary(get(pod, "status.containerStatuses", [])) or ready != is_ready(pod):
            status = {"phase": "Running" if started else "Pending", "containerStatuses": statuses}
            self._api.set_status(pod, status | {"conditions": [{"type": "Ready", "status": str(ready)}]})

    def _state_of(self, container):
        image = container["image"]
        if _matches(image, self._settings.missing_images):
            return UNREADY | {"state": {"waiting": {"reason": "ErrImagePull", "message": f"{image}: not found"}}}
        if _matches(image, self._settings.crashing_images):
            return CRASHING
        return UNREADY if _matches(image, self._settings.unready_images) else READY

    def _load_driver(self, install, pod, node):
        """Returns False while jobs hold another driver's modules. With `autoUpgrade` off, they are evicted here."""
        name, wanted = name_of(node), driver_settings(pod["spec"])
        if self._loaded.get(name, wanted) != wanted and (jobs := gpu_pods(self._api, name)):
            if install and install.upgrade_policy(node) is None:
                for job in jobs:
                    self._api.evict(job)
            return False
        self._loaded[name] = wanted
        return True

    def _passes_validation(self, driver):
        image = driver["spec"]["containers"][-1]["image"]
        return is_ready(driver) and not _matches(image, self._settings.invalid_drivers)


def _matches(image, parts):
    return any(part in image for part in tuple(parts))


def _summary(statuses):
    return [(status["ready"], status["restartCount"], get(status, "state.waiting")) for status in statuses]
