"""The guard's verdict, from two configurations and what a cluster holds."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulumi_gpu_operator.fleet.hazards import NodeSet
from pulumi_gpu_operator.gpu.predict.relabelling import Relabelling
from pulumi_gpu_operator.stack import stand_ins
from pulumi_gpu_operator.stack.decision import Live, decide
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.usage import GpuJob, Node, Usage, describe_jobs

LABEL = {"daemonsets": {"labels": {"team": "ml"}}}
NODES = (
    Node("n1", {}, has_gpu=True),
    Node("n2", {"gpuop/pool": "b"}, has_gpu=True),
    Node("n3", {"tier": "gold"}, has_gpu=True),
    Node("cpu", {}, has_gpu=False),
)
JOBS = (GpuJob("ml", "train-0", "Job/train", "n1"), GpuJob("web", "chat-x", "Deployment/chat", "n2"))
BUSY, IDLE = Usage(NODES, JOBS), Usage(NODES)


def verdict(old, new, usage=None, **live):
    sides = (resolve(GpuOperatorArgs.from_tree({"version": "v26.3.3", **side})) for side in (old, new))
    return decide(*sides, Live(usage, **live))


def pool(name, *nodes, **more):
    return {"name": name, "nodeNames": list(nodes), "driver": {"version": "580.126.20"}, **more}


def mig(*nodes):
    sharing = {"mig": {"profiles": {"1g.10gb": 7}}}
    return {"pools": [{"name": "a", "gpu": "H100-80GB", "nodeNames": list(nodes), "sharing": sharing}]}


def env(**variables):
    return {"driver": {"env": [{"name": name, "value": value} for name, value in variables.items()]}}


def test_a_refusal_names_the_gpu_nodes_and_their_jobs():
    stopped = verdict({}, LABEL, BUSY)
    assert stopped.refused
    assert stopped.affected.describe().splitlines() == [
        "Nodes affected: n1, n2, n3.",
        "GPU pods that run there now (2):",
        "  namespace ml, Job/train: train-0 on n1",
        "  namespace web, Deployment/chat: chat-x on n2",
    ]


@pytest.mark.parametrize(
    ("labels", "more", "harms"),
    [
        ({"nvidia.com/mig.config": "all-1g.10gb"}, {}, True),
        ({"nvidia.com/mig.config": "all-1g.10gb"}, {"rollout": {}}, False),
        ({"nvidia.com/mig.config": "all-disabled", "team": "ml"}, {}, False),
        ({"nvidia.com/gpu.workload.config": "vm-passthrough"}, {"sandboxWorkloads": {"enabled": True}}, True),
        ({"gpuop/pool": "a"}, {"pools": [pool("a", "n1")]}, True),
    ],
)
def test_labels_that_set_up_a_busy_node_anew_need_a_token(labels, more, harms):
    change = Relabelling("n1", {}, labels)
    assert verdict(more, more, BUSY, relabelling=change).refused is harms
    assert not verdict(more, more, IDLE, relabelling=change).refused


def test_only_the_nodes_that_a_change_reaches_are_named():
    stopped = verdict({"pools": [pool("a", "n1"), pool("b", "n2")]}, {"pools": [pool("a", "n1")]}, BUSY)
    assert (stopped.refused, stopped.affected.node_names, stopped.affected.jobs) == (True, ["n2"], JOBS[1:])


@pytest.mark.parametrize(("usage", "refused"), [(BUSY, False), (None, True)])
def test_a_change_that_reaches_no_node_needs_no_token_if_the_cluster_says_so(usage, refused):
    reverted = verdict({"pools": [pool("a", "n1"), pool("c", "mistyped")]}, {"pools": [pool("a", "n1")]}, usage)
    assert reverted.refused is refused
    assert any("no existing node" in str(warning) for warning in reverted.warnings) is not refused


def test_a_cluster_that_may_be_another_names_jobs_but_waives_nothing():
    assert verdict({}, LABEL, Usage(), usage_is_certain=False).refused
    assert verdict({}, LABEL, BUSY, usage_is_certain=False).affected.jobs == JOBS


def test_an_eviction_needs_its_token_on_idle_nodes_too():
    assert verdict({}, LABEL, IDLE).refused
    assert not verdict({}, LABEL, Usage(NODES[3:])).refused


@pytest.mark.parametrize(("joining", "usage", "refused"), [("n1", BUSY, True), ("n3", BUSY, False), ("n3", None, True)])
def test_joining_a_mig_pool_needs_a_token_only_while_the_node_has_jobs(joining, usage, refused):
    assert verdict(mig("n0"), mig("n0", joining), usage).refused is refused


def test_a_hazard_that_is_not_tied_to_nodes_stands_on_an_empty_cluster():
    assert verdict({}, {"manage": {"namespace": "skip"}}, Usage(), namespace_is_retained=False).refused
    assert verdict({}, {}, Usage(), provider_move="It is replaced.").refused


@pytest.mark.parametrize("hidden", [stand_ins.for_secret("1"), stand_ins.NOT_KNOWN])
def test_a_selector_with_a_hidden_value_may_match_any_node(hidden):
    def refused(tier):
        return verdict({}, {}, BUSY, removed_drivers={"a": NodeSet(selector={"tier": tier})}).refused

    assert (refused("gold"), refused("silver"), refused(hidden)) == (True, False, True)


def test_a_chosen_driver_version_goes_ahead_and_names_the_jobs():
    upgrade = verdict({}, {"driver": {"version": "570.172.08"}}, BUSY)
    assert (upgrade.refused, upgrade.token, upgrade.affected.jobs) == (False, None, JOBS)


def test_a_harmless_change_needs_nothing_from_the_cluster():
    assert verdict({}, {"gfd": {"args": ["--x"]}}).node_sets == []


@given(st.lists(st.sampled_from(NODES), unique_by=repr), st.lists(st.sampled_from(JOBS), unique=True))
def test_one_token_allows_a_change_whatever_runs(nodes, jobs):
    old, new = mig("n0"), {**mig("n0", "n1"), **LABEL}
    allowing = {**new, "guard": {"allow": [verdict(old, new).token]}}
    assert verdict(old, allowing, Usage(tuple(nodes), tuple(jobs))).allowed


def test_a_token_allows_no_other_change():
    tokens = [
        verdict({}, LABEL).token,
        verdict({}, {"daemonsets": {"labels": {"team": "web"}}}).token,
        verdict({}, LABEL, provider_move="It is replaced.").token,
        verdict({}, LABEL, removed_drivers={"a": NodeSet()}).token,
        verdict({}, LABEL, removed_drivers={"b": NodeSet()}).token,
        verdict({}, {"gfd": {"args": ["--x"]}}, takes_over=True).token,
        verdict({}, {"gfd": {"args": ["--y"]}}, takes_over=True).token,
    ]
    assert len(set(tokens) - {None}) == len(tokens)


def test_a_guard_that_is_off_refuses_nothing():
    off = verdict({}, {**LABEL, "guard": {"enabled": False}}, BUSY)
    assert (off.refused, bool(off.hazards)) == (False, True)


def test_the_diff_has_the_paths_that_the_user_wrote():
    old = {"pools": [pool("a", "n1"), pool("b", "n2", "n3")], "guard": {"allow": ["change-0"]}}
    new = {"pools": [pool("b", "n3", driver={"version": "570.172.08"})], **LABEL}
    assert sorted(verdict(old, new).diff) == [
        '+ daemonsets.labels.team: "ml"',
        '- pools[0].driver.version: "580.126.20"',
        '- pools[0].name: "a"',
        '- pools[0].nodeNames[0]: "n1"',
        '- pools[0].nodeNames[0]: "n2"',
        '~ pools[0].driver.version: "580.126.20" => "570.172.08"',
    ]


def test_the_diff_shows_the_changed_lines_of_a_text_and_no_secret():
    old, new = env(A="1\n2\n3\n4\n", B=stand_ins.for_secret("ab")), env(A="1\n2\n3\n5\n", B=stand_ins.for_secret("cd"))
    assert verdict(old, new).diff == [
        "~ driver.env[0].value:",
        *(f"    {line}" for line in ("@@ -3,2 +3,2 @@", " 3", "-4", "+5")),
        "~ driver.env[1].value: [secret] => [secret]",
    ]
    assert verdict(env(A="hunter1"), env(A="hunter2"), unmarked_secrets=True).diff == ["~ driver.env[0].value"]


def test_a_large_cluster_is_described_briefly():
    jobs = [GpuJob("ml", f"pod-{index}", f"Job/job-{index % 500}", f"n{index}") for index in range(5000)]
    text = describe_jobs(jobs)
    assert len(text) < 2000
    assert text.splitlines()[0].endswith("and 7 more")
    assert text.splitlines()[-1] == "  and 4880 more, of other owners"
