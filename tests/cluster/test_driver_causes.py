"""The wait names what really holds up a driver or a MIG layout."""

from cluster.support import NAMESPACE, Install
from harness.process import wait_until
from pulumi_gpu_operator.core.tree import get, merge
from standin import MIG_STATE, OWNER, UPGRADE, StandIn, add_job

EARLY = "will not heal"
UNREACHABLE = {"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}


def label_of(install, node, key):
    return get(install.api.get("v1", "Node", node), ("metadata", "labels", key))


def test_a_node_that_stays_with_the_default_driver(cluster):
    cluster.add_gpu_node("a")
    cluster.add_gpu_node("b")
    pools = [{"name": "train", "nodeSelector": {"pool": "train"}, "driver": {"version": "580.1.1"}}]
    install = Install(cluster, pools=pools)
    with StandIn(cluster):
        install.passes()
        # First the pool's driver has no DaemonSet, and then it has one that lacks a node.
        for node in "ab":
            install.label(node, {"pool": "train"})
            refusal = install.fails()
            assert EARLY in refusal and "[wrong-driver-owner]" in refusal and f"Node: {node}." in refusal
            assert f"{OWNER}-" in refusal and "[operand-missing]" not in refusal
            install.label(node, {OWNER: None})
            assert install.passes().findings == []
            assert label_of(install, node, OWNER) == "train"

        # The default driver rightly leaves a node to an NVIDIADriver of another stack.
        cluster.add_gpu_node("c", labels={"pool": "theirs"})
        ours = install.api.get("nvidia.com/v1alpha1", "NVIDIADriver", "train")
        theirs = {"metadata": {"name": "theirs"}, "spec": merge(ours["spec"], {"nodeSelector": {"pool": "theirs"}})}
        install.api.apply({"apiVersion": ours["apiVersion"], "kind": ours["kind"], **theirs})
        wait_until(lambda: label_of(install, "c", OWNER) == "theirs")
        assert install.passes().findings == []


def test_a_taint_that_stops_every_upgrade_and_a_driver_that_never_gets_ready(cluster):
    for name in "abc":
        cluster.add_gpu_node(name)
    install = Install(cluster)
    with StandIn(cluster) as standin:
        install.passes()
        install.label("c", {}, taints=[UNREACHABLE])
        assert [finding.rule for finding in install.passes().findings] == ["node-not-ready"]

        install.update(driver={"version": "580.1.1", "upgradePolicy": {"maxUnavailable": "100%"}})
        install.shows("driver-upgrade-blocked")
        # Nodes that were queued before the taint came wait just the same.
        install.label("a", {UPGRADE: "upgrade-required"})
        first = install.report().findings[0]
        assert "node.kubernetes.io/unreachable:NoSchedule" in first.message and "Node: c." in first.message
        assert EARLY in (refusal := install.fails()) and "maxUnavailable" not in refusal

        standin.unready_images = {"580.1.1"}
        install.label("c", {}, taints=None)
        install.shows("driver-not-ready")
        first, *others = install.report().causes
        (pod,) = install.api.list(
            "v1", "Pod", NAMESPACE, labels="app=nvidia-driver-daemonset", fields="spec.nodeName=a"
        )
        assert (first.id, first.nodes) == ("driver-not-ready", ["a"])
        assert f"kubectl -n {NAMESPACE} logs {pod['metadata']['name']} -c c1" in first.fix
        assert [cause.id for cause in others if "b" in cause.nodes] == ["driver-upgrading"]


def test_a_mig_manager_that_is_slow_or_finds_a_busy_gpu(cluster):
    def pools(profile, count):
        return [
            {"name": "split", "gpu": "H100-80GB", "gpusPerNode": 8, "sharing": {"mig": {"profiles": {profile: count}}}}
        ]

    cluster.add_gpu_node("a", labels={"nvidia.com/mig.capable": "true", "nvidia.com/mig.config": "split"})
    install = Install(cluster, pools=pools("1g.10gb", 7))
    with StandIn(cluster) as standin:
        assert install.passes().allocatable == {"nvidia.com/gpu": 56}
        standin.mig_delay = 1000
        # Fewer instances, and then as many of another size.
        for profile, shown in [("2g.20gb", "advertise 56 nvidia.com/gpu"), ("1g.20gb", "instances of 2g.20gb")]:
            install.update(pools=pools(profile, 3))
            install.shows("sharing-not-applied", shown)
            assert label_of(install, "a", MIG_STATE) == "success" and not install.report().ready
            wait_until(lambda: standin.skip(1000) or install.report().ready)
            assert install.report().allocatable == {"nvidia.com/gpu": 24}

        standin.mig_delay = 0
        add_job(install.api, "job", "a")
        install.update(pools=pools("1g.10gb", 7))
        assert "Node: a." in install.shows("layout-failed").message
        assert install.api.get("v1", "Pod", "job", "default")
