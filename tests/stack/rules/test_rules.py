"""Runs the cases in cases/*.py. Each is (rule, failing, passing), and may end in options for `resolve`.

A tree's key `neighbours` holds the other objects in the stack.
"""

import re
import runpy
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.model.fields import walk
from pulumi_gpu_operator.core.model.lenient import validate_leniently
from pulumi_gpu_operator.core.tree import copied, merge, put, scalars_in
from pulumi_gpu_operator.gpu.releases import shipped_versions
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve
from pulumi_gpu_operator.stack.rules import all_rules, check

PACKS = ("baseline", "production", "airgap")
CASES = [
    pytest.param(rule, failing, passing, options[0] if options else {}, id=f"{file.stem}:{rule}")
    for file in sorted(Path(__file__).with_name("cases").glob("*.py"))
    for rule, failing, passing, *options in runpy.run_path(str(file))["CASES"]
]
TREES = [tree for case in CASES for tree in case.values[1:3]]
each_case = pytest.mark.parametrize(("rule", "failing", "passing", "options"), CASES)


def configure(tree, options):
    args = GpuOperatorArgs.from_tree({key: value for key, value in tree.items() if key != "neighbours"})
    return replace(resolve(args, **options), neighbours=tuple(tree["neighbours"]) if "neighbours" in tree else None)


def findings_of(rule, config):
    return [finding for finding in check(config, [all_rules()[rule].pack]) if finding.rule == rule]


def places(tree):
    """The path of every leaf, and of every map and list above one."""
    return sorted({path[:length] for path, _ in scalars_in(tree) for length in range(1, len(path) + 1)}, key=str)


def judged_in_words(config):
    findings = check(config, PACKS)
    assert not [f for f in findings if re.search(r"UNKNOWN|[^.:] None\b|object at 0x", str(f))]
    return findings


@each_case
def test_case(rule, failing, passing, options):
    found = [each for each in findings_of(rule, configure(failing, options)) if each.was_checked]
    assert found
    assert all(finding.message.endswith(".") and finding.fix for finding in found)
    # "Not checked" is no pass.
    assert findings_of(rule, configure(passing, options)) == []


def test_every_rule_has_a_case():
    # It takes an added release's file, so tests/formats/test_network_releases.py has its case.
    assert set(all_rules()) - {case.values[0] for case in CASES} == {"network-release-gaps"}


def test_every_rule_has_a_summary_a_fix_and_a_source():
    for rule in all_rules().values():
        assert rule.summary.endswith(".") and rule.fix and re.fullmatch(r"https://\S+", rule.source), rule.id


@each_case
def test_an_unknown_value_neither_crashes_a_rule_nor_decides_it(rule, failing, passing, options, monkeypatch):
    only = {rule: all_rules()[rule]}
    monkeypatch.setattr("pulumi_gpu_operator.stack.rules.all_rules", lambda *_: only)
    for tree in (failing, passing):
        config = configure(tree, options)
        scalars = dict(scalars_in(config.given))
        for path in places(config.given):
            found = judged_in_words(replace(config, unknown=frozenset([path])))
            if path in scalars:
                assert found if tree is failing else not any(each.was_checked for each in found), path


EVERYTHING_ON = {
    "platform": "rke2",
    "cluster": {"kubernetesVersion": "1.34.3", "containerRuntime": "containerd://2.1.4", "installed": {"nfd": False}},
    "infrastructure": {"taints": ["system:NoSchedule"]},
    "pools": [
        {"name": "a", "gpu": "A100-40GB", "nodes": 400, "os": "ubuntu24.04", "taints": ["a=b:NoSchedule"]}
        | {"sharing": {"mig": {"profiles": {"3g.20gb": 2}}}},
        {"name": "b", "gpu": "L4", "os": "rhel9.6", "kernel": "5.14.0", "driver": {"version": "550.90.07"}},
        {"name": "c", "gpu": "H100-80GB", "workload": "confidential"},
    ],
    "gds": {"enabled": True},
    "driver": {"rdma": {"enabled": True}, "licensingConfig": {"secretName": "licence"}},
    "toolkit": {"env": [{"name": "A", "value": "b"}]},
}


@pytest.mark.parametrize(
    "tree",
    [
        EVERYTHING_ON,
        {"version": "v24.9.2", "pools": EVERYTHING_ON["pools"][:1]},
        {"okeAddons": {"networkOperator": {}}},
    ],
    ids=["everything", "old", "add-ons"],
)
def test_no_rule_crashes_on_any_one_unknown_value(tree):
    config = configure(tree, {})
    # One path stands for all that end in the same two keys, such as each operand's `resources.limits`.
    for path in {path[-2:]: path for path in places(config.values)}.values():
        judged_in_words(replace(config, unknown=frozenset([path])))


TEXTS = ["", "0", "1", "580", "101%", "a", "a.b", "a,(b", "1Gi", "5s", "/", "x/y:z", "sha256:", "v1.2.3", "{a: [}", "é"]
SCALARS = {"boolean": [True, False], "integer": [0, 1, 2, 10**20], "string": TEXTS, "int-or-string": [0, 7, *TEXTS]}


def one_setting(path, shape):
    def nested(value):
        for step in reversed(path):
            named = {"name": "a", **value} if step == 0 and len(path) > 2 and isinstance(value, dict) else value
            value = [named] if step == 0 else {"a" if step == "*" else step: value}
        return value

    return st.sampled_from(shape.enum or SCALARS.get(shape.kind) or [[] if shape.kind == "list" else {}]).map(nested)


SETTINGS = st.sampled_from([(p, f.shape) for p, f in walk(GpuOperatorArgs) if p[0] not in ("version", "chart")])


@settings(max_examples=200)
@given(
    layers=st.lists(st.sampled_from(TREES) | SETTINGS.flatmap(lambda pair: one_setting(*pair)), max_size=12),
    version=st.sampled_from(shipped_versions()),
    origin=st.sampled_from(["model", "helm", "manifest"]),
)
def test_no_rule_crashes_on_any_configuration(layers, version, origin):
    salvaged = validate_leniently(GpuOperatorArgs, merge(*layers, {"version": version}))
    try:
        config = resolve(salvaged.tree, origin=origin, derive=origin == "model", unknown=salvaged.unknown)
    except ConfigError:
        return
    judged_in_words(config)


def test_no_finding_quotes_the_value_of_a_variable():
    secret, seen = "hunter2", 0
    for case in CASES:
        _, failing, _, options = case.values
        paths = [path for path, _ in scalars_in(failing) if path[-1] == "value" and "env" in path]
        for path in paths:
            tree = copied(failing)
            put(tree, path, secret)
            seen += 1
            assert not any(secret in str(finding) for finding in check(configure(tree, options), PACKS)), case.id
    assert seen


def test_no_finding_quotes_a_variable_wherever_it_is_set():
    names = ["CONTAINERD_SOCKET", "CONTAINERD_RUNTIME_CLASS", "HTTPS_PROXY", "HTTPS_PROXY", "DEVICE_LIST_STRATEGY"]
    tree = copied(EVERYTHING_ON)
    for path, _ in walk(GpuOperatorArgs):
        if path[-1] == "env" and 0 not in path and path[0] != "verify":
            put(tree, path, [{"name": name, "value": "hunter2"} for name in names])
    findings = check(configure(tree, {}), PACKS)
    assert sum("env" in finding.at for finding in findings) > 10
    assert not any("hunter2" in str(finding) for finding in findings)
