"""What `rollout` renders, and what it does to the impact of a change."""

from dataclasses import replace

import pytest

from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.kubernetes.selectors import label_selector_matches
from pulumi_gpu_operator.core.tree import get, merge
from pulumi_gpu_operator.formats.write.helm_values import helm_values
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.decision import Live, decide
from pulumi_gpu_operator.stack.impact import impact
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.rules import check
from pulumi_gpu_operator.stack.usage import GpuJob, Node, Usage

WAITS, EVICTS = {"rollout": {}}, {"rollout": {"evictAfterSeconds": 600}}
VERSION = {"driver": {"version": "580.95.05"}}
VARIABLE = {"driver": {"env": [{"name": "A", "value": "b"}]}}
POOL = {"name": "a", "gpu": "H100-80GB", "gpusPerNode": 8}
OWN_DRIVERS = {"pools": [{**POOL, "name": name, "driver": {}, "os": "ubuntu24.04"} for name in "ab"]}
BUSY = Live(Usage((Node("n", {"gpuop/pool": "a"}, True),), (GpuJob("default", "train", "", "n"),)))


def config(*layers):
    return resolve(GpuOperatorArgs.from_tree(merge(*layers)))


def mig(profile, count, **pool):
    return {"pools": [{**POOL, **pool, "sharing": {"mig": {"profiles": {profile: count}}}}]}


def rules(findings):
    return [finding.rule for finding in findings]


@pytest.mark.parametrize("version", ["v25.10.1", "v26.3.3", "v26.7.0"])
@pytest.mark.parametrize("base", [{}, OWN_DRIVERS, mig("3g.40gb", 2, nodeNames=["n"]), {"defaults": "controller"}])
def test_setting_it_shuts_the_gate_and_disturbs_no_node(version, base):
    old, new = config(base, {"version": version}), config(base, {"version": version}, WAITS)
    effect = impact(old, new)
    assert not effect.changes and not effect.hazards and not effect.evicts_gpu_workloads
    assert set(check(new)) <= set(check(old))
    before, after = render.objects(old), render.objects(new)
    changed = [item for item in after if item not in before]
    assert [item["metadata"]["name"] for item in changed if item["kind"] not in ("ClusterPolicy", "NVIDIADriver")] == [
        "gpuop-rollout"
    ]
    policies = [get(item, "spec.upgradePolicy") or get(item, "spec.driver.upgradePolicy") for item in changed[1:]]
    assert policies and all((each["autoUpgrade"], each["maxUnavailable"]) == (True, "0%") for each in policies)


@pytest.mark.parametrize("base", [{}, OWN_DRIVERS])
@pytest.mark.parametrize("change", [VERSION, VARIABLE, {"version": "v26.7.0"}])
def test_a_driver_change_that_evicts_nothing_needs_no_token(base, change):
    base = {**base, "version": "v26.3.3"}
    verdict = decide(config(base), config(base, change, {"rollout": {"wave": 2}}), BUSY)
    assert not verdict.refused and not verdict.effect.evicts_gpu_workloads
    assert "driver-rollout" in rules(verdict.warnings) and "driver-restart-pending" not in rules(verdict.warnings)
    assert verdict.effect.nodes_at_a_time == 2 and "by the rollout, 2 nodes at a time" in verdict.effect.lines()[0]


def test_with_eviction_only_a_chosen_version_needs_no_token():
    chosen, side_effect = (decide(config(EVICTS), config(EVICTS, change), BUSY) for change in (VERSION, VARIABLE))
    assert (chosen.refused, side_effect.refused) == (False, True)
    assert chosen.effect.evicts_gpu_workloads
    assert impact(config(WAITS), config(EVICTS)).evicts_gpu_workloads
    assert impact(config(WAITS), config({})).evicts_gpu_workloads


def test_a_change_that_is_not_known_yet_is_no_all_clear_with_eviction():
    new = replace(config(EVICTS, VARIABLE), unknown=frozenset({("rollout", "evictAfterSeconds")}))
    assert impact(config(EVICTS), new).hazards


def test_it_excuses_nothing_that_happens_outside_the_rollout():
    open_gate = {"driver": {"upgradePolicy": {"maxUnavailable": 1}}}
    assert decide(config(WAITS), config(WAITS, open_gate, VARIABLE), BUSY).refused
    assert decide(config(WAITS), config(WAITS, {"driver": {"enabled": False}}), BUSY).refused
    # Someone else changes the label, at a time that no hook of ours precedes.
    two = [{**POOL, "name": "b"}]
    whole, split = {"pools": [POOL, *two]}, {"pools": [*mig("3g.40gb", 2)["pools"], *two]}
    assert "mig-layout-changes" in rules(impact(config(WAITS, whole), config(WAITS, split)).hazards)


def test_without_it_a_change_points_to_it_and_a_layout_change_is_refused():
    assert "`rollout`" in impact(config({}), config(VERSION)).warnings[0].fix
    halves, sevenths = mig("3g.40gb", 2), mig("1g.10gb", 7)
    refused = decide(config(halves), config(sevenths), BUSY)
    assert refused.refused and "`rollout`" in refused.hazards[0].fix
    staged = decide(config(halves), config(sevenths, WAITS), BUSY)
    assert not staged.refused and "mig-rollout" in rules(staged.warnings)
    assert decide(config(halves, EVICTS), config(sevenths, EVICTS), BUSY).refused


def test_helm_values_carry_the_gate_and_the_plan():
    values = helm_values(config({"rollout": {"wave": 3}}))
    assert values["driver"]["upgradePolicy"]["maxUnavailable"] == "0%"
    assert values["extraObjects"][0]["data"]["rollout"] == '{"wave":3}'


@pytest.mark.parametrize("wrong", [{"wave": -1}, {"wave": "150%"}, {"canary": "one"}, {"evictAfterSeconds": -5}])
def test_a_wrong_value_is_refused(wrong):
    with pytest.raises(ConfigError, match=f"rollout.{next(iter(wrong))}"):
        config({"rollout": wrong})


@pytest.mark.parametrize(
    ("operator", "matches"),
    [("In", [1, 0, 0]), ("NotIn", [0, 1, 1]), ("Exists", [1, 1, 0]), ("DoesNotExist", [0, 0, 1])],
)
def test_a_budget_selects_pods_as_kubernetes_does(operator, matches):
    selector = {"matchExpressions": [{"key": "app", "operator": operator, "values": ["a"]}]}
    assert [label_selector_matches(selector, labels) for labels in ({"app": "a"}, {"app": "b"}, {})] == matches
