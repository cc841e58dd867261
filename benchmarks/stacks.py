"""Previews and updates on real API servers: against Helm's two resources, and through each interface."""

from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

from measure import Bench, ratio, table

from harness.cluster import Cluster
from harness.process import wait_until
from harness.stack import Stack
from pulumi_gpu_operator.cluster.connection import connect
from pulumi_gpu_operator.cluster.kinds import CRD_KIND
from pulumi_gpu_operator.cluster.kubeconfig import Target

EACH_CLUSTER = """
import pulumi
import pulumi_kubernetes as k8s

for name, kubeconfig in kubeconfigs.items():
    # A stack that is named after a cluster holds only that one.
    if pulumi.get_stack() in kubeconfigs and pulumi.get_stack() != name:
        continue
    opts = pulumi.ResourceOptions(providers=[k8s.Provider(name, kubeconfig=kubeconfig)])
"""
HELM = 'name, name="gpu-operator", chart=chart, namespace=namespace, skip_await=True, opts=opts'
OURS, RELEASE, CHART = "`GpuOperator`", "`helm.v3.Release`", "`helm.v4.Chart`"
INSTALLS = {
    OURS: """
    import pulumi_gpu_operator as gpu
    gpu.GpuOperator(name, gpu.GpuOperatorArgs(namespace=namespace), opts)
""",
    RELEASE: f"""
    k8s.helm.v3.Release({HELM}, create_namespace=True)
""",
    # This one cannot make its namespace.
    CHART: f"""
    made = k8s.core.v1.Namespace(name, metadata=dict(name=namespace), opts=opts)
    opts = pulumi.ResourceOptions.merge(opts, pulumi.ResourceOptions(depends_on=[made]))
    k8s.helm.v4.Chart({HELM})
""",
}
UP, PREVIEW = "First `up`", "Preview with no change"
WORK = {UP: ("up", "--yes", "--skip-preview"), PREVIEW: ("preview", "--expect-no-changes")}
STACKS_AT_ONCE = 4
RBAC = "rbac.authorization.k8s.io/v1"
INSTALLED = [("apps/v1", "Deployment"), ("apps/v1", "DaemonSet"), (RBAC, "ClusterRole"), (RBAC, "ClusterRoleBinding")]


@contextmanager
def clusters(count: int) -> Iterator[list[Cluster]]:
    with ExitStack() as running:
        yield [running.enter_context(Cluster(controller_manager=False)) for _ in range(count)]


def one_cluster(bench: Bench) -> None:
    with clusters(1) as servers:
        _in_one_stack(bench, servers, "One cluster")


def ten_clusters(bench: Bench) -> None:
    with clusters(10) as servers:
        _in_one_stack(bench, servers, "Ten clusters in one stack")


def ten_stacks(bench: Bench) -> None:
    with clusters(10) as servers:
        names = list(_kubeconfigs(servers))
        for who, stack in _turns(bench, servers, (OURS, RELEASE)):
            for name in names:
                assert stack.pulumi("stack", "init", name).ok
            for work, arguments in WORK.items():
                pulumi = f"pulumi --non-interactive {' '.join(arguments)} --stack"
                script = f"echo {' '.join(names)} | xargs -n 1 -P {STACKS_AT_ONCE} {pulumi}"
                bench.in_project((work, who), stack, "sh", "-c", script)
    rows = [_row(bench, work, (RELEASE,)) for work in WORK]
    table("Ten clusters, a stack each", _header((RELEASE,)), rows)


def _in_one_stack(bench: Bench, servers: list[Cluster], title: str) -> None:
    sizes = {}
    for who, stack in _turns(bench, servers, INSTALLS):
        for work, arguments in WORK.items():
            bench.pulumi((work, who), stack, *arguments)
        if who not in sizes:
            sizes[who] = len(stack.pulumi("stack", "export").stdout)
    peers = (RELEASE, CHART)
    state: list[object] = ["State", f"{sizes[OURS] / 1000:,.0f} KB"]
    for peer in peers:
        state += [f"{sizes[peer] / 1000:,.0f} KB", ratio(sizes[OURS], sizes[peer])]
    table(title, _header(peers), [*(_row(bench, work, peers) for work in WORK), state])


def _header(peers: Iterable[str]) -> list[str]:
    return ["Work", OURS, *(cell for peer in peers for cell in (peer, "Ratio"))]


def _row(bench: Bench, work: str, peers: Iterable[str]) -> list[object]:
    ours = bench[work, OURS]
    row: list[object] = [work, ours]
    for peer in peers:
        row += [bench[work, peer], ratio(ours.median, bench[work, peer].median)]
    return row


def _kubeconfigs(servers: list[Cluster]) -> dict[str, str]:
    return {f"cluster-{index}": str(server.kubeconfig) for index, server in enumerate(servers)}


def _turns(bench: Bench, servers: list[Cluster], contenders: Collection[str]) -> Iterator[tuple[str, Stack]]:
    """A new project for each turn. After it, checks that every cluster got the operator, and removes it."""
    for turn, who in enumerate(bench.interleaved(contenders)):
        # With no controller manager a namespace cannot be deleted, so each turn has its own.
        given = (str(bench.chart), f"gpu-operator-{turn}", _kubeconfigs(servers))
        yield who, Stack(bench.scratch(), f"chart, namespace, kubeconfigs = {given!r}{EACH_CLUSTER}{INSTALLS[who]}")
        with ThreadPoolExecutor(len(servers)) as pool:
            policies = sum(pool.map(_uninstall, servers))
        assert policies == len(servers), f"{who} made {policies} ClusterPolicies"


def _uninstall(cluster: Cluster) -> int:
    """Removes what would be in the way of a first install, and returns how many ClusterPolicies there were."""
    with closing(connect(Target(cluster.kubeconfig))) as api:
        policies = len(list(api.list("nvidia.com/v1", "ClusterPolicy")))
        for kind in (*INSTALLED, CRD_KIND):
            for item in list(api.list(*kind, labels="!kubernetes.io/bootstrapping")):
                api.delete(item)
        wait_until(lambda: not list(api.list(*CRD_KIND)), "the CRDs to go")
    return policies
