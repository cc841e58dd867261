"""The whole flow on a real API server, with Kubernetes' own Job controller."""

import json
import subprocess
from xml.etree import ElementTree

import yaml
from click.testing import CliRunner

from cluster.support import NAMESPACE, Install, run
from harness.process import wait_until
from pulumi_gpu_operator.cli.app import gpuop
from pulumi_gpu_operator.cluster.jobs import running_gpu_jobs
from pulumi_gpu_operator.cluster.rollout import loop
from standin import add_job
from standin.acceptance import TEST_PODS, AcceptanceStandIn

PROGRAM = """
    import pulumi, pulumi_kubernetes as k8s, pulumi_gpu_operator as gpu

    config = pulumi.Config()
    operator = gpu.GpuOperator("gpu", gpu.GpuOperatorArgs(
        nfd=gpu.NodeFeatureDiscoveryArgs(enabled=False),
        gfd=gpu.Gfd(version=config.get("gfd")),
        toolkit=gpu.Toolkit(version=config.get("toolkit")),
        verify=gpu.Verify(),
    ))
    k8s.core.v1.ConfigMap("job", metadata={"name": "job"}, opts=pulumi.ResourceOptions(depends_on=[operator]))
    pulumi.export("verification", operator.verification)
"""


def verify(*arguments, settings=None):
    text = yaml.safe_dump({"kind": "GpuOperator", **settings}) if settings else None
    return CliRunner().invoke(gpuop, ["verify", *(["-"] if settings else []), *arguments], input=text)


def leftovers(standin):
    kinds = (("batch/v1", "Job"), ("v1", "Pod"), ("v1", "Service"))
    found = [item for kind in kinds for item in standin.api.list(*kind, NAMESPACE, labels=TEST_PODS)]
    return [*found, *filter(None, [standin.api.get("scheduling.k8s.io/v1", "PriorityClass", "gpuop-verify")])]


def add_node(cluster, standin, name, pool, resources):
    cluster.add_gpu_node(name, labels={"gpuop/pool": pool}, taints=["team=ml:NoSchedule"])
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}
    standin.api.patch(node, {"status": {"allocatable": resources}}, subresource="status")


def test_each_node_gets_its_own_verdict_and_nothing_is_left(cluster):
    taints = {"taints": ["team=ml:NoSchedule"]}
    pools = [
        {"name": "train", "gpu": "H200", "gpusPerNode": 8, "fabric": {"type": "infiniband"}, **taints},
        {"name": "rest", "gpu": "L4", "gpusPerNode": 1, **taints},
        {"name": "mig", "gpu": "A100-40GB", "gpusPerNode": 1, "sharing": {"profiles": {"1g.5gb": 2, "3g.20gb": 1}}},
    ]
    pools[2] |= taints
    tests = {"nodesPerPool": "100%", "dcgm": {}, "nccl": {}, "timeoutSeconds": 2, "startTimeoutSeconds": 12}
    settings = {"pools": pools, "verify": tests}
    cluster.kubectl("create", "namespace", NAMESPACE)
    cluster.kubectl("create", "priorityclass", "usual", "--value=1000", "--global-default")
    with AcceptanceStandIn(cluster) as standin:
        plays = ("fail", "hang", "garbage", "no-image", "preempted", "busy")
        standin.plays = {name: name for name in (*plays, "slow")}
        for name in ("t1", "t2", "slow"):
            add_node(cluster, standin, name, "train", {"nvidia.com/gpu": "8", "rdma/ib": "63"})
        add_node(cluster, standin, "short", "train", {"nvidia.com/gpu": "7"})
        add_node(cluster, standin, "split", "mig", {"nvidia.com/mig-1g.5gb": "2", "nvidia.com/mig-3g.20gb": "1"})
        for name in plays:
            add_node(cluster, standin, name, "rest", {"nvidia.com/gpu": "1"})
        job = add_job(standin.api, "train", "busy", bare=True)

        everything = verify("--format=json", settings=settings)
        results = {("+".join(each["nodes"]), each["test"]): each for each in json.loads(everything.stdout)["results"]}
        outcomes = {key: each["outcome"] for key, each in results.items()}
        assert everything.exit_code == 1
        assert {key for key in outcomes if outcomes[key] == "failed"} == {
            *((node, "cuda") for node in ("fail", "hang", "short")),
            ("slow", "nccl"),
        }
        assert {key for key in outcomes if outcomes[key] == "passed"} == {
            *((node, test) for node in ("t1", "t2") for test in ("cuda", "dcgm", "nccl")),
            *(("slow", test) for test in ("cuda", "dcgm")),
            *(("split", f"cuda mig-{profile}") for profile in ("1g.5gb", "3g.20gb")),
        }
        reasons = {"busy": "GPU job", "garbage": "not understood", "no-image": "ErrImagePull", "preempted": "give way"}
        for node, reason in reasons.items():
            assert outcomes[node, "cuda"] == "not tested" and reason in results[node, "cuda"]["detail"]
        assert "Failed to allocate" in results["fail", "cuda"]["log"][0] and "hung" in results["hang", "cuda"]["detail"]
        assert standin.api.find(job) == job
        assert {(spec["priority"], spec["preemptionPolicy"]) for _, spec in standin.ran} == {(-(2**31), "Never")}

        passed = verify("--node=t1", "--node=t2", settings=settings)
        assert passed.exit_code == 0 and "t1+t2  train  nccl-fabric  passed  373.2 GB/s, floor 100" in passed.stdout
        assert standin.ran[-1][1]["containers"][0]["resources"]["limits"] == {"nvidia.com/gpu": "8", "rdma/ib": "1"}
        untested = verify("--node=busy", "--node=nowhere", "--format=junit", settings=settings)
        assert untested.exit_code == 3 and len(ElementTree.fromstring(untested.stdout).findall(".//error")) == 2
        wait_until(lambda: not leftovers(standin), "the objects to go")

        dry_run = verify("--dry-run", settings=settings).stdout
        options = ("--server-side", "--dry-run=server", "--validate=strict", "--filename=-")
        assert "service/" in cluster.kubectl("apply", *options, input=dry_run)


def test_a_killed_run_holds_up_nothing_and_its_jobs_go(cluster):
    cluster.add_gpu_node("a")
    install = Install(cluster, nfd={"enabled": False})
    with AcceptanceStandIn(cluster) as standin:
        install.passes()

        def kill_a_run():
            standin.plays, placed = {"a": "hang"}, len(standin.ran)
            with subprocess.Popen(["gpuop", "verify"]) as process:
                try:
                    wait_until(lambda: len(standin.ran) > placed or process.poll() is not None, "a test's pod")
                    assert process.returncode is None
                finally:
                    process.kill()
            return next(standin.api.list("batch/v1", "Job", NAMESPACE))

        # The cluster ends the Job by itself. Its limits are shortened here, so as not to wait for them.
        job = kill_a_run()
        assert list(standin.api.list("v1", "Pod", labels=TEST_PODS)) and running_gpu_jobs(standin.api) == []
        limits = ("activeDeadlineSeconds", "ttlSecondsAfterFinished")
        standin.api.patch(job, {"spec": {key: min(job["spec"][key], 1) for key in limits}})
        wait_until(lambda: [item["kind"] for item in leftovers(standin)] == ["PriorityClass"], "the Job to go")

        # The next run does not wait for that.
        kill_a_run()
        standin.plays = {}
        assert (again := verify()).exit_code == 0, again.output
        wait_until(lambda: not leftovers(standin), "the objects to go")


def test_up_fails_with_a_test_and_tests_again_only_when_it_matters(cluster, stack):
    for name in ("a", "b"):
        cluster.add_gpu_node(name)
    project = stack(PROGRAM)
    with AcceptanceStandIn(cluster) as standin:
        standin.plays = {"b": "fail"}
        failed = project.up("--skip-preview=false")
        assert not failed.ok and "cuda on b: failed" in failed.text and "Failed to allocate" in failed.text, failed
        assert "Traceback" not in failed.text and cluster.get("configmap", "job", "default") is None

        standin.plays = {}
        assert (passed := project.up()).ok, passed
        result = project.outputs()["verification"]
        assert result["outcome"] == "passed" and len(standin.ran) == 4

        project.configure({"gfd": "v0.19.3"})
        assert (unrelated := project.up()).ok, unrelated
        assert project.outputs()["verification"] == result and len(standin.ran) == 4

        add_job(standin.api, "train", "b", bare=True)
        project.configure({"gfd": "v0.19.3", "toolkit": "v1.19.1"})
        assert (busy := project.up()).ok and "cuda on b: not tested" in busy.text, busy
        assert project.outputs()["verification"]["outcome"] == "not tested" and len(standin.ran) == 5


def test_a_failed_test_stops_a_rollout_at_its_canary(cluster, monkeypatch):
    monkeypatch.setattr(loop, "_PATIENCE_SECONDS", 2)
    for name in "abc":
        cluster.add_gpu_node(name)
    settings = {"nfd": {"enabled": False}, "pools": [{"name": "all", "gpusPerNode": 8}], "rollout": {}, "verify": {}}
    install = Install(cluster, driver={"version": "580.126.20"}, **settings)
    with AcceptanceStandIn(cluster) as standin:
        install.passes()
        standin.plays = {"a": "fail"}
        install.update(driver={"version": "595.91.07"})
        wait_until(lambda: "595.91.07" in str(list(install.api.list("apps/v1", "DaemonSet"))), "the change")
        failed = run("rollout", "run", "--timeout", 120)
        assert failed.exit_code == 1 and "Node a failed: cuda on a" in failed.output, failed.output
        assert [node for node, _ in standin.ran] == ["a"] and cluster.get("node", "a")["spec"]["unschedulable"]
        status = run("rollout", "status", "--format", "json")
        assert [node["state"] for node in json.loads(status.stdout)["nodes"]] == ["failed", "waiting", "waiting"]

        standin.plays = {}
        assert (finished := run("rollout", "run", "--wave", 2, "--timeout", 120)).exit_code == 0, finished.output
        assert sorted(node for node, _ in standin.ran) == ["a", "a", "b", "c"]
