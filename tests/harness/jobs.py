"""Pods that use GPUs. No kubelet runs them, and none is needed: they count from when they have a node."""


def gpu_pod(name, node, owner=None, namespace="default", resource="nvidia.com/gpu", **spec):
    """`owner` reads `Kind/name`. It is of an API group that nothing serves, so the garbage collector leaves the pod."""
    metadata = {"name": name, "namespace": namespace}
    if owner:
        kind, _, owner_name = owner.partition("/")
        reference = {"apiVersion": "example.com/v1", "kind": kind, "name": owner_name, "uid": owner_name}
        metadata["ownerReferences"] = [{**reference, "controller": True}]
    container = {"name": "main", "image": "job", "resources": {"limits": {resource: 1}}}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": metadata,
        "spec": {"nodeName": node, "containers": [container], **spec},
    }


def start_pods(cluster, *pods):
    """Also makes the namespaces, and the service account without which the server takes no pod."""
    for namespace in {pod["metadata"]["namespace"] for pod in pods}:
        cluster.apply(
            [
                {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}},
                {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": namespace}},
            ]
        )
    cluster.apply(pods)
