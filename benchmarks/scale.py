"""Ten times the pools and nodes, on real API servers."""

import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import import_module
from pathlib import Path
from random import Random
from typing import Any

from commands import ON_FILES, on_file
from inputs import pools, written
from measure import Bench, judged, table
from stacks import clusters

from harness.cluster import NFD, Cluster
from pulumi_gpu_operator.cluster.connection import connect
from pulumi_gpu_operator.cluster.kubeconfig import Target
from pulumi_gpu_operator.gpu.predict.capacity import capacities
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve

# The tests' stand-in for NVIDIA's controller has no type annotations.
standin: Any = import_module("standin")

NODES_PER_POOL = 50
SIZES = {"10 pools, 500 nodes": 10, "100 pools, 5,000 nodes": 100}
MOST_MEGABYTES = 150
WAIT = """
import pathlib, sys, yaml
from pulumi_gpu_operator.cluster.connection import Target, connect
from pulumi_gpu_operator.cluster.readiness import wait_until_ready
from pulumi_gpu_operator.resolve import resolve

file, kubeconfig = map(pathlib.Path, sys.argv[1:])
args = yaml.load(file.read_text(), yaml.CSafeLoader)
wait_until_ready(connect(Target(kubeconfig)), resolve({"pools": args["pools"]}), 60)
"""


def scale(bench: Bench) -> None:
    calls: dict[tuple[str, str], list[str | Path]] = {}
    with clusters(len(SIZES)) as servers:
        for (size, count), cluster in zip(SIZES.items(), servers, strict=True):
            args = pools(Random(bench.seed), count, NODES_PER_POOL)
            file = written(bench.folder / f"{count}.yaml", {"kind": "GpuOperator", **args})
            _make_ready(cluster, args)
            calls |= {(f"`gpuop {command}`", size): on_file(command, file) for command in ON_FILES}
            calls["`gpuop status`", size] = ["gpuop", "status", file, "--kubeconfig", cluster.kubeconfig]
            calls["`gpuop discover`", size] = ["gpuop", "discover", "--kubeconfig", cluster.kubeconfig]
            calls["The readiness wait", size] = [sys.executable, "-c", WAIT, file, cluster.kubeconfig]
        for name in bench.interleaved(calls):
            bench.run(name, *calls[name])
    rows = []
    for work in dict.fromkeys(work for work, _ in calls):
        small, large = (bench[work, size] for size in SIZES)
        growth = max(large.median / small.median, large.megabytes / small.megabytes)
        fits = "yes" if large.megabytes < MOST_MEGABYTES else "**no**"
        rows.append([work, small, large, *judged(growth, 10), fits])
    table("Pools and nodes", ["Work", *SIZES, "Growth", "Target", f"Under {MOST_MEGABYTES} MB"], rows)


def _make_ready(cluster: Cluster, args: dict[str, Any]) -> None:
    """An install whose GPUs all work. Its DaemonSets report their pods, which do not exist."""
    config = resolve(args)
    cluster.apply(render.crds(config))
    advertised = capacities(config)
    nodes = [
        _node(f"{pool['name']}-{index}", pool, advertised[pool["name"]].resources)
        for pool in args["pools"]
        for index in range(NODES_PER_POOL)
    ]
    controller = standin.StandIn(cluster)
    with closing(connect(Target(cluster.kubeconfig))) as api, closing(controller.api), ThreadPoolExecutor(4) as threads:
        for item in render.objects(config):
            api.apply(item)
        list(threads.map(api.apply, nodes))
        controller.step()
        labels = [node["metadata"]["labels"] for node in api.list("v1", "Node")]
        for item in list(api.list("apps/v1", "DaemonSet")):
            selector = item["spec"]["template"]["spec"].get("nodeSelector", {})
            pods = sum(selector.items() <= own.items() for own in labels)
            counts = ("desiredNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable")
            status = dict.fromkeys(counts, pods) | {"observedGeneration": item["metadata"]["generation"]}
            api.patch(item, {"status": status}, subresource="status")
        controller.step()


def _node(name: str, pool: dict[str, Any], resources: Mapping[str, int]) -> dict[str, Any]:
    """With about as many labels and images as a real one."""
    system = pool["os"].rstrip("0123456789.")
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "gpuop/pool": pool["name"]}
    labels |= {f"{NFD}/cpu-cpuid.FLAG{index}": "true" for index in range(60)}
    labels |= {f"{NFD}/pci-10de.present": "true", f"{NFD}/kernel-version.full": "6.8.0-60-generic"}
    labels |= {f"{NFD}/system-os_release.ID": system, f"{NFD}/system-os_release.VERSION_ID": pool["os"][len(system) :]}
    # As the controller would label it, which spares a patch of each node.
    labels |= {"nvidia.com/gpu.present": "true", "nvidia.com/mig.capable": "true", standin.OWNER: pool["name"]}
    labels |= {standin.DEPLOY + label: "true" for label in ("driver", *(row[2] for row in standin.OPERANDS))}
    amounts = {resource: str(count) for resource, count in resources.items()}
    status = {
        "conditions": [{"type": "Ready", "status": "True"}],
        "nodeInfo": {"containerRuntimeVersion": "containerd://2.1.4", "architecture": "amd64"},
        "capacity": amounts,
        "allocatable": amounts,
        "images": [{"names": [f"example.com/app@sha256:{index:064}"], "sizeBytes": 10**9} for index in range(20)],
    }
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status}
