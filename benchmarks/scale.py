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
from measure import Bench, table
from stacks import clusters

from harness.cluster import NFD, Cluster
from pulumi_gpu_operator.cluster.connection import connect
from pulumi_gpu_operator.cluster.kubeconfig import Target
from pulumi_gpu_operator.gpu.predict.capacity import capacities
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve

# These parts of the tests have no type annotations.
standin: Any = import_module("standin")
jobs: Any = import_module("harness.jobs")

NAMESPACE = "gpu-operator"
NODES_PER_POOL = 50
SIZES = {"10 pools, 500 nodes": 10, "100 pools, 5,000 nodes": 100}
ON_CLUSTER = """
import pathlib, sys, yaml
from pulumi_gpu_operator.cluster.connection import connect
from pulumi_gpu_operator.cluster.kubeconfig import Target
from pulumi_gpu_operator.stack.resolve import resolve

file, kubeconfig = map(pathlib.Path, sys.argv[1:])
args = yaml.load(file.read_text(), yaml.CSafeLoader)
del args["kind"]
connection, config = connect(Target(kubeconfig)), resolve(args)
"""
WAIT = f"""{ON_CLUSTER}
from pulumi_gpu_operator.cluster.readiness import wait_until_ready

wait_until_ready(connection, config, 60)
"""
# What the guard's hook does, for a change that restarts every driver.
GUARD = f"""{ON_CLUSTER}
from pulumi_gpu_operator.cluster.jobs import read_usage
from pulumi_gpu_operator.stack.decision import Live, decide

changed = resolve(args | dict(driver=dict(env=[dict(name="SETTING", value="on")])))
usage = read_usage(connection, decide(config, changed, Live()).node_sets)
verdict = decide(config, changed, Live(usage=usage))
assert verdict.refused and len(verdict.affected.jobs) == sum(pool["nodes"] for pool in args["pools"])
verdict.affected.describe()
"""
VERIFY = "`gpuop verify`, every node busy"
ROLLOUT = "`gpuop rollout status`, every driver outdated"
EXITS = {VERIFY: 3, ROLLOUT: 1}
OLD_DRIVER = "550.54.15"


def scale(bench: Bench) -> None:
    calls: dict[tuple[str, str], list[str | Path]] = {}
    with clusters(len(SIZES)) as servers:
        for (size, count), cluster in zip(SIZES.items(), servers, strict=True):
            args = pools(Random(bench.seed), count, NODES_PER_POOL)
            file = written(bench.folder / f"{count}.yaml", {"kind": "GpuOperator", **args})
            _make_ready(cluster, args)
            calls |= {(f"`gpuop {command}`", size): on_file(command, file) for command in ON_FILES}
            live: list[str | Path] = ["--kubeconfig", cluster.kubeconfig]
            calls["`gpuop status`", size] = ["gpuop", "status", file, *live]
            calls["`gpuop discover`", size] = ["gpuop", "discover", *live]
            calls[ROLLOUT, size] = ["gpuop", "rollout", "status", *live]
            calls[VERIFY, size] = ["gpuop", "verify", file, *live]
            calls["`gpuop verify --dry-run`", size] = ["gpuop", "verify", file, "--dry-run"]
            calls["The live guard", size] = [sys.executable, "-c", GUARD, file, cluster.kubeconfig]
            calls["The readiness wait", size] = [sys.executable, "-c", WAIT, file, cluster.kubeconfig]
        for name in bench.interleaved(calls):
            output = bench.run(name, *calls[name], exits=[EXITS.get(name[0], 0)])
            if name[0] == ROLLOUT:
                assert output.count(OLD_DRIVER) == SIZES[name[1]] * NODES_PER_POOL, output[-2000:]
    rows = []
    for work in dict.fromkeys(work for work, _ in calls):
        small, large = (bench[work, size] for size in SIZES)
        growth = max(large.median / small.median, large.megabytes / small.megabytes)
        rows.append([work, small, large, f"{growth:.1f}"])
    table("Ten times the pools and nodes", ["Work", *SIZES, "Growth"], rows)


def _make_ready(cluster: Cluster, args: dict[str, Any]) -> None:
    """An install whose GPUs all work. Each node has a job and a driver pod, and the other operands are only counted."""
    config = resolve(args)
    cluster.apply(render.crds(config))
    advertised = capacities(config)
    first_nodes = [_node(pool, advertised[pool["name"]].resources) for pool in args["pools"]]
    controller = standin.StandIn(cluster)
    with closing(connect(Target(cluster.kubeconfig))) as api, closing(controller.api), ThreadPoolExecutor(4) as threads:
        for item in (*render.objects(config), *first_nodes):
            api.apply(item)
        # The simulated controller is slow on thousands of nodes, so it sees one of each pool, and the rest are copies.
        controller.step()
        labelled = list(api.list("v1", "Node"))
        for item in list(api.list("apps/v1", "DaemonSet")):
            selector = item["spec"]["template"]["spec"].get("nodeSelector", {})
            pods = NODES_PER_POOL * sum(selector.items() <= node["metadata"]["labels"].items() for node in labelled)
            counts = ("desiredNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable")
            status = dict.fromkeys(counts, pods) | {"observedGeneration": item["metadata"]["generation"]}
            api.patch(item, {"status": status}, subresource="status")
        controller.step()
        copies = [_copy(node, index) for node in labelled for index in range(1, NODES_PER_POOL)]
        names = [node["metadata"]["name"] for node in (*labelled, *copies)]
        account = {"name": "default", "namespace": NAMESPACE}
        api.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account})
        running = (jobs.gpu_pod(f"job-{name}", name, "Job/train", NAMESPACE) for name in names)
        list(threads.map(api.apply, (*copies, *running, *map(_outdated_driver, names))))


def _copy(node: dict[str, Any], index: int) -> dict[str, Any]:
    name = f"{node['metadata']['name']}-{index}"
    metadata = {"name": name, "labels": node["metadata"]["labels"] | {"kubernetes.io/hostname": name}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": node["status"]}


def _outdated_driver(node: str) -> dict[str, Any]:
    """A driver pod that no DaemonSet owns is due for an upgrade."""
    labels = {"app.kubernetes.io/component": "nvidia-driver"}
    metadata = {"name": f"driver-{node}", "namespace": NAMESPACE, "labels": labels}
    spec = {"nodeName": node, "containers": [{"name": "nvidia-driver-ctr", "image": f"driver:{OLD_DRIVER}"}]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def _node(pool: dict[str, Any], resources: Mapping[str, int]) -> dict[str, Any]:
    """With about as many labels and images as a real one."""
    name, system = pool["name"], pool["os"].rstrip("0123456789.")
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "gpuop/pool": pool["name"]}
    labels |= {f"{NFD}/cpu-cpuid.FLAG{index}": "true" for index in range(60)}
    labels |= {f"{NFD}/pci-10de.present": "true", f"{NFD}/kernel-version.full": "6.8.0-60-generic"}
    labels |= {f"{NFD}/system-os_release.ID": system, f"{NFD}/system-os_release.VERSION_ID": pool["os"][len(system) :]}
    labels["nvidia.com/mig.capable"] = "true"
    amounts = {resource: str(count) for resource, count in resources.items()}
    status = {
        "conditions": [{"type": "Ready", "status": "True"}],
        "nodeInfo": {"containerRuntimeVersion": "containerd://2.1.4", "architecture": "amd64"},
        "capacity": amounts,
        "allocatable": amounts,
        "images": [{"names": [f"example.com/app@sha256:{index:064}"], "sizeBytes": 10**9} for index in range(20)],
    }
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status}
