"""The wait on a real API server, through each way in which the controller's `ready` misleads."""

from datetime import UTC, datetime

from cluster.support import NAMESPACE, POLICY, FastClock, Install
from harness.process import wait_until
from pulumi_gpu_operator.cluster.live_objects import LiveObject
from standin import NFD, UPGRADE, StandIn

EARLY, LATE = "will not heal", "Waited"
DRIVER = "nvidia-driver-daemonset"


def written_at(manifest, part):
    return LiveObject(manifest).written_at(part)


def rules(report):
    return [finding.rule for finding in report.findings]


def test_from_no_nodes_to_working_gpus(cluster):
    install = Install(cluster)
    standin = StandIn(cluster)
    assert rules(install.passes()) == ["no-nodes"]

    status = {"conditions": [{"type": "Ready", "status": "True"}]}
    install.api.apply({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "cpu"}, "status": status})
    assert "[operator-silent]" in install.fails()
    standin.step()
    assert install.report().conditions[0]["reason"] == "NFDLabelsMissing"
    assert "[nfd-labels-missing]" in install.fails()

    # NFD has looked, and found no GPU. That is fine unless a pool says that it has nodes.
    install.label("cpu", {f"{NFD}kernel-version.full": "6.8.0"})
    standin.step()
    assert install.passes().conditions[0]["reason"] == "NoGPUNodes"
    install.update(pools=[{"name": "train", "nodes": 0}])
    assert install.passes().gpu_nodes == 0
    install.update(pools=[{"name": "train", "nodes": 1}])
    assert "Pool `train` has 0 of its 1 GPU nodes" in install.fails()
    install.update()

    # The controller stops at a GPU node without OS labels, and its old status stays.
    cluster.add_gpu_node("gpu")
    install.label("gpu", {f"{NFD}system-os_release.ID": None})
    standin.step()
    assert install.report().state == "ready"
    assert "lack NFD's labels" in install.fails()

    # It calls DaemonSets ready that it has only just made.
    install.label("gpu", {f"{NFD}system-os_release.ID": "ubuntu"})
    standin.starts_pods = False
    standin.step()
    assert install.report().conditions[0]["reason"] == "Reconciled"
    assert LATE in (refusal := install.fails()) and "[rollout-incomplete]" in refusal

    said = []
    with StandIn(cluster):
        report = install.passes(progress=said.append)
    assert (report.state, report.namespace, report.findings) == ("ready", NAMESPACE, [])
    assert "operand pods" in said[0] and said[-1].startswith("Ready: 1 GPU node")
    # The wait's last look may have read the node just before its device plugin started.
    assert install.report().summary() == "Ready: 1 GPU node, 8 nvidia.com/gpu."


def test_an_update_is_not_taken_for_done_on_the_old_status(cluster):
    cluster.add_gpu_node("gpu")
    install = Install(cluster)
    with StandIn(cluster):
        install.passes()
    clock = FastClock()
    assert install.passes(clock).confirmed and clock.now == 0

    # The controller is down, slow or panicking: every status and every pod is as good as before.
    for change, expected in [
        ({"toolkit": {"version": "v0.0.0"}}, "container-toolkit:v0.0.0"),
        ({"devicePlugin": {"env": [{"name": "TOKEN", "value": "hunter2-secret"}]}}, "`devicePlugin.env`"),
        ({"daemonsets": {"annotations": {"team": "ml"}}}, "`daemonsets.annotations`"),
        ({"gfd": {"resources": {"limits": {"cpu": "0.5"}}}}, "`gfd.resources`"),
        ({"dcgmExporter": {"enabled": False}}, "has not yet removed nvidia-dcgm-exporter"),
        ({"dcgm": {"enabled": True}}, "has not created DaemonSet nvidia-dcgm"),
    ]:
        install.update(**change)
        refusal = install.fails(timeout=10)
        assert install.report().state == "ready"
        assert expected in refusal and "hunter2" not in refusal

    # A pass that began on the old spec ends late, and writes a status that is newer than the change.
    install.update(devicePlugin={"env": [{"name": "LATE", "value": "1"}]})

    def answered_late():
        for state in ("notReady", "ready"):
            policy = install.api.patch(POLICY, {"status": {"state": state}}, subresource="status")
        return written_at(policy, "status") > written_at(policy, "spec")

    wait_until(answered_late)
    assert "`devicePlugin.env`" in install.fails(timeout=10)

    # A change that restarts nothing is never answered, so it only has to stay quiet for a moment.
    install.update(driver={"upgradePolicy": {"maxParallelUpgrades": 2}})
    assert not install.passes(clock).confirmed and 0 < clock.now < 10
    cluster.kubectl("scale", "deployment/gpu-operator", "--replicas=0", f"--namespace={NAMESPACE}")
    assert EARLY in (refusal := install.fails()) and "[operator-down]" in refusal

    with StandIn(cluster) as standin:
        standin.missing_images = {"v0.0.0"}
        install.update(toolkit={"version": "v0.0.0"})
        install.shows("image-pull-failed")
        assert EARLY in (refusal := install.fails()) and "container-toolkit:v0.0.0: not found" in refusal
        install.update(operator={"version": "v0.0.0"})
        install.shows("operator-down")
        install.update(devicePlugin={"env": [{"name": "TOKEN", "value": "hunter2-secret"}]})
        install.passes()
    (pod,) = install.api.list("v1", "Pod", NAMESPACE, labels="app=nvidia-device-plugin-daemonset")
    assert pod["spec"]["containers"][-1]["env"][0]["name"] == "TOKEN"

    # A start-up error leaves `ready` in place, with conditions that say otherwise.
    stamp = {"lastTransitionTime": "2026-01-01T00:00:00Z", "message": 'Invalid value: "hunter2-secret"'}
    conditions = [
        {"type": "Ready", "status": "False", "reason": "Error", **stamp},
        {"type": "Error", "status": "True", "reason": "ReconcileFailed", **stamp},
    ]
    install.api.patch(POLICY, {"status": {"conditions": conditions}}, subresource="status")
    assert 'Invalid value: "[hidden]"' in install.fails(timeout=10)


def test_a_removed_setting_is_not_taken_for_done_on_a_controller_that_does_no_work(cluster):
    cluster.add_gpu_node("gpu")
    install = Install(cluster, devicePlugin={"env": [{"name": "OLD", "value": "1"}]})
    with StandIn(cluster):
        install.passes()

    def renew_lease():
        metadata = {"name": "53822513.nvidia.com", "namespace": NAMESPACE}
        spec = {"renewTime": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"}
        lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec}
        return written_at(install.api.apply(lease), "spec") > written_at(cluster.get("clusterpolicies")[0], "spec")

    # Its Deployment is available, and no pod of it leads.
    renew_lease()
    install.update(devicePlugin={"env": None})
    assert "has not renewed its lease since ClusterPolicy cluster-policy changed" in install.fails(timeout=10)

    # It leads, and panics on a setting that someone added by hand.
    install.api.patch(POLICY, {"spec": {"driver": {"livenessProbe": {"periodSeconds": 5}}}})
    wait_until(renew_lease)
    assert EARLY in (refusal := install.fails()) and "panics on `driver.livenessProbe`" in refusal
    assert "[operator-down]" not in refusal

    install.api.patch(POLICY, {"spec": {"driver": {"livenessProbe": None}}})
    wait_until(renew_lease)
    with StandIn(cluster):
        assert install.passes().findings == []


def test_driver_upgrades(cluster):
    for name in ("a", "b"):
        cluster.add_gpu_node(name)
    install = Install(cluster)

    def drivers():
        pods = install.api.list("v1", "Pod", NAMESPACE, labels=f"app={DRIVER}")
        return {pod["spec"]["containers"][-1]["image"].rpartition(":")[2] for pod in pods}

    with StandIn(cluster) as standin:
        install.passes()
        install.update(driver={"version": "580.1.1"})
        install.passes()
        assert drivers() == {"580.1.1-ubuntu22.04"}
        assert not any(node["spec"].get("unschedulable") for node in cluster.get("nodes"))

        # With nothing to replace the pods, the controller stays not ready for ever.
        install.update(driver={"version": "580.2.2", "upgradePolicy": {"autoUpgrade": False}})
        report = install.passes()
        assert rules(report) == ["pods-outdated"] and report.causes[0].nodes == ["a", "b"]
        assert drivers() == {"580.1.1-ubuntu22.04"}

        standin.undrainable = {"a"}
        install.update(driver={"version": "580.2.2"})
        assert "Node: a." in install.shows("driver-upgrade-stalled").message
        assert EARLY in install.fails()

        # The recovery that the docs describe.
        standin.undrainable = set()
        install.label("a", {UPGRADE: "upgrade-required"})
        assert install.passes().findings == []
        assert drivers() == {"580.2.2-ubuntu22.04"}


def test_nodes_that_the_operands_miss(cluster):
    cluster.add_gpu_node("a")
    install = Install(cluster)
    with StandIn(cluster) as standin:
        cluster.add_gpu_node("b", taints=["sku=gpu:NoSchedule"])
        finding = install.shows("taint-not-tolerated")
        assert "sku=gpu:NoSchedule" in finding.message and "Node: b." in finding.message
        assert EARLY in install.fails()

        standin.allocatable = {"nvidia.com/gpu": "7"}
        pool = {"name": "train", "gpusPerNode": 8, "taints": ["sku=gpu:NoSchedule"]}
        install.update(pools=[pool])
        install.shows("gpus-missing", "advertise 7 nvidia.com/gpu, and the plan says 8")
        install.update(pools=[{**pool, "gpusPerNode": 7}])
        assert install.passes().allocatable["nvidia.com/gpu"] >= 14

        # One node that is down does not hold up the update, though the controller is not ready.
        standin.starts_pods = False
        cluster.add_gpu_node("c")
        node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "c"}}
        install.api.patch(
            node, {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}, subresource="status"
        )
        assert "node-not-ready" in rules(install.passes())


def test_nvidia_drivers(cluster):
    cluster.add_gpu_node("a", labels={"pool": "a"})
    cluster.add_gpu_node("b", os="ubuntu24.04", labels={"pool": "b"})
    first, second = ({"name": name, "nodeSelector": {"pool": name}} for name in "ab")
    install = Install(cluster, nvidiaDrivers=[first])
    with StandIn(cluster) as standin:
        assert "Node: b." in install.shows("no-driver").message
        standin.missing_images = {"999"}
        install.update(nvidiaDrivers=[first, {**second, "version": "999"}])
        assert "driver:999-ubuntu24.04" in install.shows("image-pull-failed").message
        install.update(nvidiaDrivers=[first, second])
        assert sum("gpu-driver" in operand.name for operand in install.passes().operands) == 2
    cluster.kubectl("delete", "nvidiadriver", "b")
    assert EARLY in (refusal := install.fails()) and "no NVIDIADriver named b" in refusal


def test_a_missing_service_monitor_crd_and_a_second_policy(cluster):
    cluster.add_gpu_node("a")
    install = Install(cluster, version="v26.3.3", dcgmExporter={"serviceMonitor": {"enabled": True}})
    standin = StandIn(cluster)
    standin.step()
    install.api.patch(POLICY, {"status": {"state": "notReady"}}, subresource="status")
    install.shows("service-monitor-crd-missing")
    install.update(clusterPolicyName="renamed")
    assert EARLY in (refusal := install.fails()) and "ignores ClusterPolicy renamed" in refusal
