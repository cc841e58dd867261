"""Large clusters: the number of requests and the memory grow with the pages, and little is kept of each node."""

import gc
import json
import tracemalloc
from collections import Counter

import httpx2

from pulumi_gpu_operator.cluster.connection import Connection
from pulumi_gpu_operator.cluster.rollout.loop import RolloutLoop

KINDS = {"Node": "nodes", "Pod": "pods", "DaemonSet": "daemonsets", "ClusterPolicy": "clusterpolicies"}
KINDS |= {"ControllerRevision": "controllerrevisions"}


def owned_by(kind, name):
    return {"ownerReferences": [{"kind": kind, "name": name, "uid": name, "controller": True}]}


def server(size, requests, padding=500):
    """That many nodes, each with an outdated driver pod, a validator and a job."""
    filler = {"annotations": {"padding": "x" * padding}}
    ready = {"conditions": [{"type": "Ready", "status": "True"}]}

    def node(index):
        labels = {"nvidia.com/gpu.present": "true", "nvidia.com/gpu-driver-upgrade-state": "upgrade-required"}
        status = ready | {"allocatable": {"nvidia.com/gpu": "8"}}
        return {"metadata": {"name": f"n{index}", "labels": labels, **filler}, "status": status}

    def pod(index):
        metadata = {"name": f"p{index}", "namespace": "a", "labels": {"controller-revision-hash": "old"}, **filler}
        container = {"name": "main", "image": "driver:1", "resources": {"limits": {"nvidia.com/gpu": "1"}}}
        spec = {"nodeName": f"n{index}", "containers": [container]}
        return {"metadata": metadata | owned_by("DaemonSet", "driver"), "spec": spec, "status": ready}

    policy = {"driver": {"upgradePolicy": {"autoUpgrade": True, "maxUnavailable": "0%"}}}
    template = {"spec": {"nodeSelector": {"nvidia.com/gpu.deploy.driver": "true"}}}
    single = {
        "clusterpolicies": {"metadata": {"name": "p", "creationTimestamp": "", "generation": 1}, "spec": policy},
        "daemonsets": {
            "metadata": {"name": "driver", "generation": 0, **owned_by("ClusterPolicy", "p")},
            "spec": {"template": template},
        },
        "controllerrevisions": {
            "revision": 2,
            "metadata": {"labels": {"controller-revision-hash": "new"}, **owned_by("DaemonSet", "driver")},
        },
    }

    def answer(request):
        plural, query = request.url.path.rpartition("/")[2], request.url.params
        requests[plural] += 1
        if plural in single:
            return httpx2.Response(200, json={"items": [single[plural]]})
        if make := {"nodes": node, "pods": pod}.get(plural):
            first = int(query.get("continue", 0))
            last = min(first + int(query["limit"]), size)
            following = str(last) if last < size else ""
            page = {"items": list(map(make, range(first, last))), "metadata": {"continue": following}}
            return httpx2.Response(200, content=json.dumps(page))
        served = [{"kind": kind, "name": name, "namespaced": False} for kind, name in KINDS.items()]
        return httpx2.Response(200, json={"resources": served})

    return Connection(httpx2.Client(base_url="https://cluster.invalid", transport=httpx2.MockTransport(answer)))


def test_a_look_takes_a_request_for_each_page_and_little_memory():
    requests = Counter()
    RolloutLoop(server(1, Counter())).look()
    gc.disable()
    tracemalloc.start()
    try:
        progress, fault = RolloutLoop(server(500, requests)).look()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert fault is None and progress.counts == {"waiting": 500} and len(progress.nodes[0].jobs) == 1
    assert (requests["nodes"], requests["pods"]) == (5, 15)
    assert peak / 500 < 4000
