"""Files inside ConfigMaps come from anywhere, so no text may do worse than yield a finding."""

import json

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import pulumi_gpu_operator as gpu
from pulumi_gpu_operator.cli.app import gpuop
from pulumi_gpu_operator.core.tree import copied, put, scalars_in
from pulumi_gpu_operator.gpu.predict.capacity import capacities
from pulumi_gpu_operator.stack import rules
from pulumi_gpu_operator.stack.resolve import resolve

PICKED = {f"nvidia.com/{key}.config": "any" for key in ("mig", "device-plugin", "vgpu")}
SHARED = {"resources": [{"name": "gpu", "replicas": 2, "devices": "all", "rename": "x"}], "renameByDefault": True}
PLUGIN = {"flags": {"migStrategy": "mixed", "plugin": {"deviceListStrategy": "envvar"}}, "sharing": {"mps": SHARED}}
ENTRY = {"devices": [0], "device-filter": ["0x20B010DE"], "mig-enabled": True, "mig-devices": {"1g.5gb": 7}}
MIG = {"version": "v1", "mig-configs": {"any": [ENTRY]}}
VGPU = {"version": "v1", "vgpu-configs": {"any": [{"devices": "all", "vgpu-devices": {"A10-4Q": 6}}]}}


def findings(text):
    """With the text as every kind of file, beside pools that pick from it and pools that add to it."""
    data = {"config": {"data": dict.fromkeys(("any", "config.yaml", "dcgm-metrics.csv"), text)}}
    pools = [
        {"name": "a", "gpu": "A100-40GB", "gpusPerNode": 2, "labels": PICKED},
        {"name": "b", "gpu": "A30", "sharing": {"mig": {"profiles": {"1g.6gb": 4}}}},
        {"name": "c", "vgpuTypes": {"A10-4Q": 6}},
    ]
    sections = dict.fromkeys(("devicePlugin", "migManager", "vgpuDeviceManager", "dcgmExporter"), data)
    config = resolve(gpu.GpuOperatorArgs.from_tree({"pools": pools, **sections}))
    capacities(config)
    return rules.check(config, ["baseline", "production"])


KEYS = st.sampled_from(["name", "1g.5gb", "0g.0gb", "9c.1g.5gb", "devices", "mps", 1, True, None])
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.dates()
    | st.binary(max_size=2)
    | KEYS
    | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)
PLACES = [
    (file, path[:n]) for file in (PLUGIN, MIG, VGPU) for path, _ in scalars_in(file) for n in range(1, len(path) + 1)
]


@settings(max_examples=300)
@given(st.sampled_from(PLACES), VALUES)
def test_any_value_anywhere_is_judged(place, value):
    file = copied(place[0])
    put(file, place[1], value)
    # No text is all four kinds of file at once.
    assert any(finding.rule.endswith("-invalid") for finding in findings(yaml.safe_dump(file, sort_keys=False)))


@pytest.mark.parametrize(
    "text",
    [
        "[" * 100_000,
        "a: &a [*a]",
        "a0: &a0 [x]\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1},' * 9}]\n" for i in range(1, 15)),
        "a0: &a0 [x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}]\n" for i in range(1, 2000)),
        "a: !!python/object/apply:os.getcwd []",
        "a: !!int hunter2",
        "a: !!bool hunter2",
        "a: !!timestamp hunter2",
        "a: 2024-13-45",
        "a: " + "9" * 5000,
        "? [a]\n: b",
        "a: 'hunter2",
        "a: \0",
        "#" * (1 << 20) + "#",
    ],
    ids=lambda text: repr(text[:24]),
)
def test_unreadable_text_is_refused_and_not_quoted(text):
    found = findings(text)
    assert {"plugin-config-invalid", "mig-config-invalid"} <= {finding.rule for finding in found}
    assert "hunter2" not in str(found)


def test_a_misplaced_key_is_an_error_that_says_where_it_belongs():
    (found,) = (
        f
        for f in findings("flags: {renameByDefault: true}")
        if f.rule == "plugin-config-unknown-key" and f.at[-1] == "any"
    )
    assert found.severity == "error" and "`sharing.timeSlicing.renameByDefault`" in found.fix


def test_plan_gives_capacity_and_layouts_as_json():
    text = "kind: GpuOperator\npools: [{name: a, gpu: A30, gpusPerNode: 2, sharing: {mig: {profiles: {2g.12gb: 1}}}}]"
    result = CliRunner().invoke(gpuop, ["plan", "-", "--format", "json"], input=text)
    (pool,) = json.loads(result.stdout)["pools"]
    assert result.exit_code == 0 and pool["resourcesPerNode"] == {"nvidia.com/gpu": 2}
    assert pool["labelsToAdd"] == {"nvidia.com/mig.config": "a"}
    assert pool["mig"][0]["drawing"][1] == "|     2g.12gb     |........|........|"


@pytest.mark.parametrize("wrong", ["pools: 3", "pools: [{name: a, sharing: {mps: {}}}]", "mig: {strategy: both}"])
def test_plan_reports_mistakes(wrong):
    result = CliRunner().invoke(gpuop, ["plan", "-"], input=f"kind: GpuOperator\n{wrong}")
    assert isinstance(result.exception, SystemExit) and result.exit_code == 1 and "invalid-value" in result.stderr
