import json
import tempfile
from pathlib import Path

import pulumi
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pulumi_gpu_operator as gpu
from harness import mocks
from pulumi_gpu_operator.formats.read import read_files

PINNED = gpu.GpuOperatorArgs(driver=gpu.Driver(version="580.126.20"))
BOTH = {"driver": {"version": "580.126.20", "rdma": {"enabled": True}}}


@pytest.mark.parametrize("base", [PINNED, PINNED.tree(), {"driver": PINNED.driver}])
@pytest.mark.parametrize(
    "layer",
    [
        gpu.GpuOperatorArgs(driver=gpu.Driver(version=None, rdma=gpu.Rdma(enabled=True))),
        {"driver": gpu.Driver(rdma=gpu.Rdma(enabled=True))},
        {"kind": "GpuOperator", "driver": {"rdma": {"enabled": True}}},
    ],
)
def test_a_layer_adds_to_a_section_in_any_form(base, layer):
    before = repr((base, layer))
    merged = gpu.merge(base, layer)
    assert isinstance(merged, gpu.GpuOperatorArgs)
    assert merged.tree() == BOTH
    assert repr((base, layer)) == before


def test_lists_replace_and_none_takes_out_except_in_an_override():
    base = {**BOTH, "daemonsets": {"labels": {"a": "1", "b": "2"}}, "pools": [{"name": "old"}]}
    patch = {"Deployment": {"spec": {"replicas": None}}}
    pools = [{"name": "new", "sharing": gpu.TimeSlicing(replicas=2)}]
    layer = {"driver": {"rdma": None}, "daemonsets": {"labels": {"a": None}}, "pools": pools, "overrides": patch}
    assert gpu.merge(base, layer).tree() == {
        **PINNED.tree(),
        "daemonsets": {"labels": {"b": "2"}},
        "pools": [{"name": "new", "sharing": {"timeSlicing": {"replicas": 2}}}],
        "overrides": patch,
    }


def test_the_result_has_the_class_of_the_base():
    base = gpu.Pool(name="a", gpu="L4", sharing=gpu.TimeSlicing(replicas=2, rename_by_default=True))
    merged = gpu.merge(base, {"name": "b", "sharing": gpu.TimeSlicing(replicas=8)})
    assert merged == gpu.Pool(name="b", gpu="L4", sharing=gpu.TimeSlicing(replicas=8, rename_by_default=True))


@pytest.mark.parametrize(
    ("layer", "phrase"),
    [({"driver": {"verison": None}}, r"driver\.verison.*`version`"), (gpu.Driver(), "a GpuOperatorArgs or a map")],
)
def test_a_mistake_is_refused_with_its_place(layer, phrase):
    with pytest.raises(gpu.ConfigError, match=phrase):
        gpu.merge(PINNED, layer)


def test_outputs_pass_through_and_stay_secret():
    def program():
        base = gpu.GpuOperatorArgs(driver=gpu.Driver(version=pulumi.Output.secret("580.126.20"), image="old"))
        driver = gpu.merge(base, {"driver": {"image": pulumi.Output.from_input("new")}}).driver
        with pytest.raises(gpu.ConfigError, match="of type Output"):
            gpu.merge(base, pulumi.Output.from_input({}))
        return [driver.version, driver.image, driver.version.is_secret()]

    assert mocks.run(program).value == ["580.126.20", "new", True]


def section(**fields):
    """A map of some of the fields, or null. A field's name may be followed by its other spelling."""
    entries = [st.dictionaries(st.sampled_from(key.split("__")), value, max_size=1) for key, value in fields.items()]
    return st.none() | st.tuples(*entries).map(lambda maps: {key: one[key] for one in maps for key in one})


SWITCH = st.none() | st.booleans()
MONITOR = section(enabled=SWITCH, honorLabels__honor_labels=SWITCH, interval=st.sampled_from(["5s", "9s"]))
LAYERS = section(
    dcgmExporter__dcgm_exporter=section(
        serviceMonitor__service_monitor=MONITOR, args=st.lists(st.sampled_from("ab"), max_size=2)
    ),
    daemonsets=section(labels=section(team=st.none() | st.just("ml"), tier=st.sampled_from("ab"))),
).filter(bool)


def by_the_command(layers):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{index}.json") for index in range(len(layers))]
        for file, layer in zip(files, layers, strict=True):
            file.write_text(json.dumps({"kind": "GpuOperator", **layer}))
        return read_files(list(map(str, files)), {}).tree


@given(st.lists(LAYERS, min_size=1, max_size=4))
def test_it_is_the_merge_that_the_command_applies_to_files(layers):
    assert gpu.merge(*layers).tree() == by_the_command(layers)


def test_a_fields_two_spellings_are_one_key():
    layers = [{"dcgm_exporter": {"args": ["a"]}}, {"dcgmExporter": {"enabled": True}}]
    assert by_the_command(layers) == {"dcgmExporter": {"args": ["a"], "enabled": True}}
