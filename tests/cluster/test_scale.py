"""Large clusters: lists are paged, and little is kept of each node and pod."""

import gc
import json
import tracemalloc

import httpx2
import pytest

from cluster.support import FastClock
from pulumi_gpu_operator.cluster.connection import Connection
from pulumi_gpu_operator.cluster.readiness import wait_until_ready
from pulumi_gpu_operator.cluster.snapshot import take_snapshot
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve
from standin import NFD

KINDS = {"Node": "nodes", "Pod": "pods", "DaemonSet": "daemonsets", "ClusterPolicy": "clusterpolicies"}
CONFIG = resolve({})
OWNED = {"ownerReferences": [{"kind": "ClusterPolicy", "name": "cluster-policy", "uid": "1"}]}


def node(index):
    labels = {f"{NFD}cpu-cpuid.{flag}": "true" for flag in range(30)} | {f"{NFD}pci-10de.present": "true"}
    labels |= {"kubernetes.io/hostname": f"n{index}", "nvidia.com/gfd.timestamp": str(index)}
    return {"metadata": {"name": f"n{index}", "labels": labels}}


def pod(index):
    return {"metadata": {**OWNED, "annotations": {"padding": "x" * 2000}}, "spec": {"nodeName": f"n{index}"}}


def server(size, outages=0):
    """An API server with that many nodes, and one DaemonSet that is not rolled out."""
    spec = {"selector": {"matchLabels": {"app": "a"}}, "template": {"spec": {"containers": []}}}
    metadata = {"name": "a", "namespace": "gpu-operator", "uid": "1", "generation": 1, **OWNED}
    policy = next(item for item in render.objects(CONFIG) if item["kind"] == "ClusterPolicy")
    policy["metadata"]["generation"] = 1
    single = {"daemonsets": {"metadata": metadata, "spec": spec}, "clusterpolicies": policy}
    failures = iter(range(outages))

    def answer(request):
        plural, query = request.url.path.rpartition("/")[2], request.url.params
        if next(failures, None) is not None:
            return httpx2.Response(503, json={"message": "restarting"})
        if plural in single:
            return httpx2.Response(200, json={"items": [single[plural]]})
        if make := {"nodes": node, "pods": pod}.get(plural):
            first = int(query.get("continue", 0))
            last = min(first + int(query["limit"]), size)
            page = {"items": list(map(make, range(first, last))), "metadata": {"continue": str(last) * (last < size)}}
            return httpx2.Response(200, content=json.dumps(page))
        served = [{"kind": kind, "name": name, "namespaced": False} for kind, name in KINDS.items()]
        return httpx2.Response(200, json={"resources": served})

    return Connection(httpx2.Client(base_url="https://cluster.invalid", transport=httpx2.MockTransport(answer)))


def test_memory_grows_by_little_for_each_node_and_pod():
    def peak(size):
        connection = server(size)
        gc.disable()
        tracemalloc.start()
        try:
            snapshot = take_snapshot(connection, CONFIG)
            assert [len(group.names) for group in snapshot.nodes] == [size] == [len(snapshot.daemon_sets[0].pods)]
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
            gc.enable()

    # The first call also imports the client.
    peak(1)
    assert (peak(1500) - peak(500)) / 1000 < 1000


def test_the_wait_outlasts_an_api_server_that_restarts():
    assert wait_until_ready(server(0, outages=3), CONFIG, 60, clock=FastClock()).ready
    with pytest.raises(ConfigError, match=r"(?s)Waited 60 seconds.*restarting"):
        wait_until_ready(server(0, outages=1000), CONFIG, 60, clock=FastClock())
