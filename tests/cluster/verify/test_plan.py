import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from pulumi_gpu_operator.cli.app import gpuop
from pulumi_gpu_operator.core.tree import merge
from pulumi_gpu_operator.stack.images import images
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.verify.jobs import Limits, trial_objects
from pulumi_gpu_operator.stack.verify.nodes import Candidate
from pulumi_gpu_operator.stack.verify.plan import in_rounds, plan_from_description, plan_tests
from pulumi_gpu_operator.stack.verify.progress import Progress
from pulumi_gpu_operator.stack.verify.triggers import what_matters

TRAIN = {"name": "train", "gpu": "H200", "gpusPerNode": 8, "fabric": {"type": "infiniband"}}
ALL_TESTS = {"dcgm": {}, "nccl": {}}


def configure(*pools, **settings):
    return resolve(GpuOperatorArgs.from_tree({"pools": list(pools), "verify": ALL_TESTS, **settings}))


def node(name, product="", gpus=8, **state):
    labels = {"nvidia.com/gpu.present": "true", "nvidia.com/gpu.product": product}
    return Candidate(name, labels, {"nvidia.com/gpu": gpus, "rdma/ib": 63, "vpc.amazonaws.com/efa": 32}, **state)


@given(st.lists(st.sampled_from([{}, {"is_busy": True}, {"is_cordoned": True}, {"taints": ("a:NoSchedule",)}])))
def test_every_node_is_accounted_for_and_only_free_ones_run_one_test_at_a_time(states):
    nodes = [node(f"n{number}", **state) for number, state in enumerate(states)]
    free = {each.name for each, state in zip(nodes, states, strict=True) if not state}
    plan = plan_tests(configure(TRAIN, verify=ALL_TESTS | {"nodesPerPool": "100%"}), nodes)
    assert {name for trial in plan.trials for name in trial.nodes} == free
    assert {name for each in plan.decided for name in each.nodes} >= {each.name for each in nodes} - free
    assert {each.verdict.outcome for each in plan.decided} <= {"not tested"} and (plan.trials or plan.decided)
    paired = {name for trial in plan.trials if trial.kind == "nccl-fabric" for name in trial.nodes}
    assert paired == (free if len(free) > 1 else set())
    for trials in in_rounds(plan.trials):
        names = [name for trial in trials for name in trial.nodes]
        assert len(names) == len(set(names))


def test_a_sample_prefers_free_nodes_and_says_that_it_is_one():
    plan = plan_tests(configure(TRAIN, verify={}), [node("a", is_busy=True), node("b"), node("c"), node("d")])
    assert [trial.nodes for trial in plan.trials] == [("b",), ("c",)] and plan.decided == []
    assert plan.notes == ["Pool train: a sample of 2 of its 4 nodes."]


@pytest.mark.parametrize(
    ("pool", "settings", "saying"),
    [
        ({"nodes": 2}, {}, "1 of the 2 nodes"),
        ({"nodeSelector": {"a": "b"}}, {}, "no nodes"),
        ({"workload": "vm-passthrough"}, {}, "virtual machines"),
        ({}, {"policyKind": "GPUCluster"}, "ResourceClaims"),
    ],
)
def test_what_cannot_be_tested_is_said(pool, settings, saying):
    plan = plan_tests(configure({"name": "a", **pool}, verify={}, **settings), [node("a")])
    assert [each.verdict.outcome for each in plan.decided if saying in each.verdict.detail] == ["not tested"]


@pytest.mark.parametrize(
    ("sharing", "resource"),
    [
        ({"timeSlicing": {"replicas": 4}}, "nvidia.com/gpu"),
        ({"mps": {"replicas": 4, "renameByDefault": True}}, "nvidia.com/gpu.shared"),
        ({"mig": {"profiles": {"1g.18gb": 7}}}, "nvidia.com/gpu"),
    ],
)
def test_a_shared_pool_is_tested_with_one_share(sharing, resource):
    plan = plan_from_description(configure(TRAIN | {"sharing": sharing}))
    assert {(trial.kind, trial.resource, trial.devices) for trial in plan.trials} == {("cuda", resource, 1)}


@pytest.mark.parametrize(
    ("product", "fabric", "floors", "expected"),
    [
        ("NVIDIA-H100-80GB-HBM3", {"type": "infiniband"}, {}, [150, 100]),
        ("NVIDIA-H100-80GB-HBM3", {"type": "efa", "resource": "vpc.amazonaws.com/efa"}, {}, [150, 270]),
        ("NVIDIA-A100-SXM4-40GB", {"type": "efa", "resource": "vpc.amazonaws.com/efa"}, {}, [150, None]),
        ("NVIDIA-H100-PCIe", {"type": "infiniband"}, {}, [None, None]),
        ("NVIDIA-L4", {"type": "infiniband"}, {"withinNode": 7}, [7, None]),
        ("NVIDIA-H200", {"type": "infiniband"}, {"acrossNodes": 0}, [150, 0]),
    ],
)
def test_floors_follow_the_gpu_and_the_fabric(product, fabric, floors, expected):
    config = configure({"name": "a", "fabric": fabric}, verify={"nccl": {"floors": {"a": floors}}})
    trials = plan_tests(config, [node("a", product), node("b", product)]).trials
    assert [trial.floor for trial in trials[-2:]] == expected
    assert list(trials[-1].nics.values()) == [32 if fabric["type"] == "efa" else 1]


def test_every_image_is_listed_and_moved_to_the_mirror():
    efa = {"name": "aws", "gpusPerNode": 8, "fabric": {"type": "efa"}}
    config = configure(TRAIN, efa, mirror={"registry": "r.example.com", "pullSecrets": ["pull"]})
    jobs = [trial_objects(config, trial, "run")[0] for trial in plan_from_description(config).trials]
    pods = [job["spec"]["template"]["spec"] for job in jobs]
    used = {pod["containers"][0]["image"] for pod in pods}
    assert len(used) == 4 and used <= {image.reference for image in images(config)}
    assert all(image.startswith("r.example.com/") for image in used)
    assert all(pod["imagePullSecrets"] == [{"name": "pull"}] for pod in pods)
    assert images(configure(verify={})) == images(configure(verify=None))


@pytest.mark.parametrize(
    ("change", "matters"),
    [
        ({"driver": {"version": "580.95.05"}}, True),
        ({"verify": {"nodesPerPool": 5}}, True),
        ({"pools": [TRAIN | {"nodes": 9}]}, True),
        ({"pools": [TRAIN | {"driver": {"version": "580.95.05"}}]}, True),
        ({"driver": {"upgradePolicy": {"maxParallelUpgrades": 4}}}, False),
        ({"alerts": {}, "wait": {"timeoutSeconds": 5}, "daemonsets": {"labels": {"a": "b"}}}, False),
    ],
)
def test_what_makes_an_update_test_again(change, matters):
    before, after = (configure(**merge({"pools": [TRAIN]}, layer)) for layer in ({}, change))
    assert (what_matters(before, []) != what_matters(after, [])) == matters


def pod(state, **status):
    return {"metadata": {}, "status": {"containerStatuses": [{"state": state}], **status}}


UNSCHEDULED = {"metadata": {}, "status": {"conditions": [{"type": "PodScheduled", "status": "False"}]}}
PULLING = pod({"waiting": {"reason": "ContainerCreating"}})


@pytest.mark.parametrize(
    ("history", "outcome", "saying"),
    [
        ({0: [], 59: [], 60: []}, "not tested", "made no pod"),
        ({0: [UNSCHEDULED], 60: [UNSCHEDULED]}, "not tested", "no room"),
        ({0: [UNSCHEDULED], 100: [PULLING], 900: [PULLING]}, "not tested", "did not start"),
        (
            {0: [PULLING], 800: [pod({"running": {}})], 1099: [pod({"running": {}})], 1100: [pod({"running": {}})]},
            "failed",
            "hung",
        ),
        ({0: [pod({"running": {}})], 1: []}, "not tested", "deleted"),
        ({0: [pod({}, phase="Failed", reason="Evicted")]}, "not tested", "Evicted"),
        ({0: [pod({"terminated": {"reason": "OOMKilled", "exitCode": 137}})]}, "not tested", "memory"),
        (
            {0: [pod({"terminated": {"reason": "StartError", "exitCode": 128, "message": "nvml error"}})]},
            "failed",
            "nvml",
        ),
    ],
)
def test_a_pod_that_gives_no_output(history, outcome, saying):
    progress = Progress(plan_from_description(configure(TRAIN)).trials[0], Limits(900, 300), 0)
    *earlier, last = (progress.verdict(pods, now, lambda _: "") for now, pods in history.items())
    assert not any(earlier) and last.outcome == outcome and saying in str(last)


@pytest.mark.parametrize(
    ("wrong", "place"),
    [
        ({"nodesPerPool": 0}, "verify.nodesPerPool"),
        ({"nodesPerPool": "150%"}, "verify.nodesPerPool"),
        ({"dcgm": {"level": 5}}, "verify.dcgm.level"),
        ({"ncll": {}}, "verify.ncll"),
        ({"pools": ["trian"]}, "verify.pools[0]"),
        ({"nccl": {"env": {"NCCL_A; reboot": "1"}}}, "verify.nccl.env"),
    ],
)
def test_a_mistake_runs_no_other_tests_in_their_place(wrong, place):
    text = yaml.safe_dump({"kind": "GpuOperator", "pools": [TRAIN], "verify": wrong})
    run = CliRunner().invoke(gpuop, ["verify", "-", "--dry-run"], input=text)
    assert run.exit_code == 2 and place in run.stderr and run.stdout == ""
