"""The loop on a real API server, with the stand-in for NVIDIA's controller."""

import json
import time

import pytest

from cluster.support import Install, run
from harness.process import wait_until
from harness.reference import ROOT
from pulumi_gpu_operator.cluster.rollout import loop
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import get
from standin import MIG_STATE, StandIn, add_job
from standin.upgrades import WAS_CORDONED

OLD, NEW = "580.126.20", "595.91.07"

MIG_PROGRAM = """
    import pulumi, pulumi_gpu_operator as gpu

    config = pulumi.Config()
    pool = {"name": "split", "gpu": "H100-80GB", "gpusPerNode": 8, "nodeNames": ["a", "b"]}
    gpu.GpuOperator("gpu", {
        "nfd": {"enabled": False},
        "pools": [pool | {"sharing": {"mig": {"profiles": config.require_object("profiles")}}}],
        "rollout": {} if config.get_bool("rollout") else None,
        "wait": {"timeoutSeconds": config.get_int("seconds", 200)},
    })
"""


def nodes(api):
    return {node["metadata"]["name"]: node for node in api.list("v1", "Node")}


def cordoned(api):
    return [name for name, node in nodes(api).items() if get(node, "spec.unschedulable")]


def marks(api):
    keys = (key for node in nodes(api).values() for part in ("labels", "annotations") for key in node["metadata"][part])
    return [key for key in keys if key.startswith("gpuop/rollout") or key.endswith((".skip", ".unschedulable"))]


def pods(api, selector):
    return {pod["spec"].get("nodeName"): pod for pod in api.list("v1", "Pod", "gpu-operator", labels=selector)}


def versions(api):
    drivers = pods(api, "app.kubernetes.io/component=nvidia-driver")
    return {name: pod["spec"]["containers"][-1]["image"].split(":")[1].split("-")[0] for name, pod in drivers.items()}


def states():
    shown = json.loads(run("rollout", "status", "--format", "json").stdout)
    return {node["name"]: node["state"] for node in shown["nodes"]}


def is_running(api, job):
    found = api.find(job)
    return found is not None and "deletionTimestamp" not in found["metadata"]


def test_the_commands_serve_an_install_that_pulumi_did_not_make(cluster, monkeypatch):
    """On v26.3.3, whose controller is the hardest to wake."""
    monkeypatch.setattr(loop, "_PATIENCE_SECONDS", 2)
    for name in "abcd":
        cluster.add_gpu_node(name)
    install = Install(cluster, version="v26.3.3", nfd={"enabled": False}, driver={"version": OLD})
    api = install.api

    def upgrade(version):
        install.update(driver={"version": version, "upgradePolicy": {"maxUnavailable": "0%"}})
        wait_until(lambda: any(version in json.dumps(item) for item in api.list("apps/v1", "DaemonSet")), "the change")

    with StandIn(cluster) as standin:
        standin.upgrade_interval = 120
        standin.missing_images = {"999"}
        install.passes()
        refused = run("rollout", "run")
        assert refused.exit_code == 2 and "--set driver.upgradePolicy.maxUnavailable=0%" in refused.output
        assert run("rollout", "pause").exit_code == 2
        upgrade(OLD)
        assert "no GPU node named typo" in run("rollout", "hold", "typo").output
        bare, job = add_job(api, "bare", "a", bare=True), add_job(api, "job", "c")

        # During a pause, someone's cordon starts nothing.
        assert run("rollout", "pause").exit_code == 0
        upgrade("999.1")
        install.label("c", {}, unschedulable=True)
        waited = run("rollout", "run", "--timeout", 2)
        assert waited.exit_code == 1 and "gpuop rollout resume" in waited.output
        assert is_running(api, job) and set(versions(api).values()) == {OLD}
        install.label("c", {}, unschedulable=None)

        run("rollout", "resume")
        failed = run("rollout", "run", "--wave", 3, "--timeout", 120)
        assert failed.exit_code == 1 and "Node b failed: its driver pod cannot pull" in failed.output, failed.output
        assert states() == {"a": "waiting", "b": "failed", "c": "waiting", "d": "waiting"} and cordoned(api) == ["b"]
        assert not install.report().ready

        upgrade(OLD)
        assert (back := run("rollout", "run", "--timeout", 120)).exit_code == 0, back.output
        assert set(versions(api).values()) == {OLD} and is_running(api, job) and not cordoned(api) + marks(api)

        # Eviction, with one node held and one that cannot be emptied.
        run("rollout", "hold", "d")
        upgrade(NEW)
        shown = []
        evicting = loop.RolloutLoop(api, {"evictAfterSeconds": 0}, shown.append)

        def is_c_done():
            with pytest.raises(ConfigError, match="default/bare has no controller"):
                evicting.run(time.monotonic() + 1)
            return shown[-1].counts.get("passed") == 2

        wait_until(lambda: states()["a"] == "waiting", "the new revision")
        wait_until(is_c_done, "b and c", 120)
        assert is_running(api, bare) and not is_running(api, job) and not cordoned(api)
        api.delete(bare)
        ended = run("rollout", "run", "--timeout", 120)
        assert ended.exit_code == 0 and "without these nodes: d (held)" in ended.output
        assert versions(api) == {"a": NEW, "b": NEW, "c": NEW, "d": OLD} and install.passes().ready


def test_the_canary_example_survives_a_kill(cluster, stack):
    for name in "abc":
        cluster.add_gpu_node(name, os="ubuntu24.04", labels={"gpuop/pool": "train"})
    project = stack(ROOT / "examples/canary-driver")
    with StandIn(cluster) as standin:
        api, standin.upgrade_interval = standin.api, 120
        assert (first := project.up()).ok, first
        job, guest = add_job(api, "job", "a"), add_job(api, "guest", "c")
        # Cordoned before the change, which by itself would make the operator evict there.
        api.patch(nodes(api)["c"], {"spec": {"unschedulable": True}})

        project.configure({"driver": NEW})
        with project.interrupted_up():
            wait_until(lambda: get(nodes(api)["a"], ("metadata", "labels", "gpuop/rollout")) == "emptying", "a", 240)
        assert versions(api) == {"a": OLD, "b": NEW, "c": OLD} and is_running(api, job)

        api.delete(job)
        assert (resumed := project.up()).ok, resumed
        assert "a: passed" in resumed.text and "rollout-left-out" in resumed.text
        assert versions(api) == {"a": NEW, "b": NEW, "c": OLD} and cordoned(api) == ["c"] and is_running(api, guest)

        api.delete(guest)
        wait_until(lambda: api.find(guest) is None, "the job's end")
        assert marks(api)
        assert (destroyed := project.destroy()).ok, destroyed
        # All that stays is the operator's own note of the earlier cordon.
        assert marks(api) == [WAS_CORDONED] and cordoned(api) == ["c"]


def test_a_mig_layout_waits_for_each_nodes_jobs(cluster, stack):
    for name in "ab":
        cluster.add_gpu_node(name, labels={"nvidia.com/mig.capable": "true"})
    halves, sevenths = {"profiles": {"3g.40gb": 2}}, {"profiles": {"1g.10gb": 7}}
    project = stack(MIG_PROGRAM, config=halves)

    def layouts():
        found = nodes(api).values()
        return [
            (node["status"]["allocatable"]["nvidia.com/gpu"], node["metadata"]["labels"][MIG_STATE]) for node in found
        ]

    with StandIn(cluster) as standin:
        api = standin.api
        assert (first := project.up()).ok, first
        job = add_job(api, "job", "a")
        project.configure(sevenths | {"rollout": True, "seconds": 40})
        late = project.up()
        assert not late.ok and "gpuop rollout run" in late.text and "a: emptying, it runs default/job" in late.text, (
            late
        )
        assert layouts() == [("16", "success"), ("56", "success")] and is_running(api, job)

        api.delete(job)
        assert (ended := run("rollout", "run", "--timeout", 120)).exit_code == 0, ended.output
        assert layouts() == [("56", "success")] * 2 and not cordoned(api) + marks(api)

        # Skip labels that outlived `rollout` would keep the operator from ever upgrading these nodes.
        assert run("rollout", "pause").exit_code == 0 and marks(api)
        project.configure(sevenths)
        assert (without := project.up()).ok, without
        assert not marks(api)
