"""Pods that use a GPU."""

from pulumi_gpu_operator.core.tree import get


def add_job(api, name, node, *, bare=False, labels=None, volumes=()):
    """Runs a pod with one GPU in the namespace `default`. Unless it is bare, it has a controller."""
    metadata = {"name": name, "namespace": "default", "labels": labels or {}}
    if not bare:
        job_pod = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "job"}]}
        job = {"apiVersion": "batch/v1", "kind": "Job", "spec": {"template": {"spec": job_pod}}}
        uid = api.apply(job | {"metadata": metadata})["metadata"]["uid"]
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": uid, "controller": True}
        metadata["ownerReferences"] = [owner]
    container = {"name": "main", "image": "job", "resources": {"limits": {"nvidia.com/gpu": "1"}}}
    spec = {"nodeName": node, "containers": [container], "volumes": list(volumes)}
    pod = api.apply({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    return api.patch(pod, {"status": {"phase": "Running"}}, subresource="status")


def gpu_pods(api, node_name):
    return [pod for pod in api.pods_on(node_name) if _uses_gpu(pod)]


def can_evict(pod, options):
    """Whether kubectl's drain, which NVIDIA uses, takes the pod under a `podDeletion` or `drain` section."""
    has_controller = any(owner.get("controller") for owner in get(pod, "metadata.ownerReferences", []))
    has_empty_dir = any("emptyDir" in volume for volume in get(pod, "spec.volumes", []))
    return (has_controller or options.get("force")) and (not has_empty_dir or options.get("deleteEmptyDir"))


def _uses_gpu(pod):
    # The API server copies limits into requests.
    requests = [name for container in pod["spec"]["containers"] for name in get(container, "resources.requests", {})]
    return any(name.startswith(("nvidia.com/gpu", "nvidia.com/mig-")) for name in requests)
