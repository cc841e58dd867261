"""Previews and updates on real API servers: against Helm's two resources, and through each interface."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from random import Random

from inputs import pools
from measure import ROOT, Bench, judged, table

from harness.cluster import Cluster
from harness.process import wait_until
from harness.stack import Stack
from pulumi_gpu_operator.cluster.connection import connect
from pulumi_gpu_operator.cluster.kinds import CRD_KIND
from pulumi_gpu_operator.cluster.kubeconfig import Target

EACH_CLUSTER = """
import pulumi
import pulumi_kubernetes as k8s

config = pulumi.Config()
chart, namespace = config.require("chart"), config.require("namespace")
for index, kubeconfig in enumerate(config.require_object("kubeconfigs")):
    name = f"cluster-{index}"
    opts = pulumi.ResourceOptions(providers=[k8s.Provider(name, kubeconfig=kubeconfig)])
"""
NAMESPACE = """
    made = k8s.core.v1.Namespace(name, metadata={"name": namespace}, opts=opts)
    opts = pulumi.ResourceOptions.merge(opts, pulumi.ResourceOptions(depends_on=[made]))
"""
HELM = '(name, name="gpu-operator", chart=chart, namespace=namespace, skip_await=True, opts=opts)'
OURS, CHART, RELEASE, FLOOR = "`GpuOperator`", "`helm.v4.Chart`", "`helm.v3.Release`", "Floor"
PROGRAMS = {
    OURS: f"""{EACH_CLUSTER}
    import pulumi_gpu_operator as gpu
    gpu.GpuOperator(name, gpu.GpuOperatorArgs(namespace=namespace), opts)
""",
    CHART: f"{EACH_CLUSTER}{NAMESPACE}    k8s.helm.v4.Chart{HELM}",
    RELEASE: f"{EACH_CLUSTER}{NAMESPACE}    k8s.helm.v3.Release{HELM}",
    FLOOR: f"{EACH_CLUSTER}{NAMESPACE}",
}
WORK = {
    "First preview": ("preview",),
    "First `up`": ("up", "--yes", "--skip-preview"),
    "No-change preview": ("preview", "--expect-no-changes"),
}
RBAC = "rbac.authorization.k8s.io/v1"
INSTALLED = [("apps/v1", "Deployment"), ("apps/v1", "DaemonSet"), (RBAC, "ClusterRole"), (RBAC, "ClusterRoleBinding")]


@contextmanager
def clusters(count: int) -> Iterator[list[Cluster]]:
    with ExitStack() as running:
        yield [running.enter_context(Cluster(controller_manager=False)) for _ in range(count)]


def one_cluster(bench: Bench) -> None:
    _compare(bench, 1, "One cluster: the ratio is of the time above the floor")


def ten_clusters(bench: Bench) -> None:
    _compare(bench, 10, "Ten clusters in one stack")


def _compare(bench: Bench, count: int, title: str) -> None:
    sizes = {}
    with clusters(count) as servers:
        config = {"chart": str(bench.chart), "kubeconfigs": [str(server.kubeconfig) for server in servers]}
        for run, who in enumerate(bench.interleaved(PROGRAMS)):
            # With no controller manager a namespace cannot be deleted, so each run has its own.
            stack = Stack(bench.scratch(), PROGRAMS[who], config=config | {"namespace": f"gpu-operator-{run}"})
            for work, arguments in WORK.items():
                bench.pulumi((work, who), stack, *arguments)
            sizes[who] = len(stack.pulumi("stack", "export").stdout)
            with ThreadPoolExecutor(count) as pool:
                policies = sum(pool.map(_uninstall, servers))
            assert policies == (0 if who == FLOOR else count), f"{who} made {policies} ClusterPolicies"
    rows: list[list[object]] = []
    for work in WORK:
        floor = bench[work, FLOOR].median if count == 1 else 0
        ratio = (bench[work, OURS].median - floor) / (bench[work, CHART].median - floor)
        rows.append([work, *(bench[work, who] for who in PROGRAMS), *judged(ratio, 0.5)])
    kilobytes = (f"{sizes[who] / 1000:,.0f} KB" for who in PROGRAMS)
    rows.append(["State", *kilobytes, *judged(sizes[OURS] / sizes[CHART], 0.5)])
    table(title, ["Work", *PROGRAMS, "Ratio to the chart", "Target"], rows)


def _uninstall(cluster: Cluster) -> int:
    """Removes what would be in the way of a first install, and returns how many ClusterPolicies there were."""
    with closing(connect(Target(cluster.kubeconfig))) as api:
        policies = len(list(api.list("nvidia.com/v1", "ClusterPolicy")))
        for kind in (*INSTALLED, CRD_KIND):
            for item in list(api.list(*kind, labels="!kubernetes.io/bootstrapping")):
                api.delete(item)
        wait_until(lambda: not list(api.list(*CRD_KIND)), "the CRDs to go")
    return policies


def interfaces(bench: Bench) -> None:
    sizes = {"Defaults": {}, "100 pools": pools(Random(bench.seed), 100)}
    stacks = {}
    with clusters(1) as (cluster,):
        for size, args in sizes.items():
            python = f"import pulumi_gpu_operator as gpu\ngpu.GpuOperator('gpu', {args!r})"
            resources = json.dumps({"resources": {"gpu": {"type": "gpuop:index:GpuOperator", "properties": args}}})
            main, at = (ROOT / "__main__.py").read_text(), cluster.kubeconfig
            stacks["Python", size] = Stack(bench.scratch(), python, kubeconfig=at)
            stacks["Stack config", size] = Stack(bench.scratch(), main, kubeconfig=at, config={"gpuOperator": args})
            stacks["YAML provider", size] = Stack(bench.scratch(), resources, runtime="yaml", kubeconfig=at)
        for name in bench.interleaved(stacks):
            assert "ClusterPolicy" in bench.pulumi(name, stacks[name], "preview")
    rows = [[way, *(bench[way, size] for size in sizes)] for way in dict.fromkeys(way for way, _ in stacks)]
    table("First preview through each interface", ["Interface", *sizes], rows)
