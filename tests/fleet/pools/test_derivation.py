import sys

import pulumi
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import pulumi_gpu_operator as gpu
from harness import mocks
from pulumi_gpu_operator.core.kubernetes.taints import untolerated
from pulumi_gpu_operator.gpu.predict.capacity import capacities, workload_targets
from pulumi_gpu_operator.gpu.releases import shipped_versions
from pulumi_gpu_operator.stack import render, rules
from pulumi_gpu_operator.stack.resolve import resolve

SLICED = {"timeSlicing": {"replicas": 4}}
HALVES = {"mig": {"profiles": {"3g.20gb": 2}}}
UNEVEN = {"mig": {"profiles": {"3g.20gb": 1, "1g.5gb": 2}}}
GPU, HALF, SEVENTH = "nvidia.com/gpu", "nvidia.com/mig-3g.20gb", "nvidia.com/mig-1g.5gb"
# The default driver of some releases has no image for Ubuntu 24.04, or strands pods beside MIG.
SOUND_DRIVER = {"version": "580.126.20"}


def pool(name="a", **settings):
    return {"name": name, "gpu": "A100-40GB", "gpusPerNode": 2, **settings}


def configured(*pools, options=None, **settings):
    return resolve(gpu.GpuOperatorArgs.from_tree({"pools": list(pools), **settings}), **(options or {}))


def errors(config):
    return [str(finding) for finding in rules.check(config) if finding.severity == "error"]


def drivers(config):
    return {item["metadata"]["name"]: item["spec"] for item in render.objects(config) if item["kind"] == "NVIDIADriver"}


@pytest.mark.parametrize("version", shipped_versions())
def test_pools_that_only_declare_facts_change_nothing(version):
    facts = {"os": "ubuntu24.04", "nodes": 9, "taints": ["nvidia.com/gpu=present:NoSchedule", "a:PreferNoSchedule"]}
    config = configured(pool(**facts), pool("b", **facts), version=version)
    assert render.objects(config) == render.objects(configured(version=version))


def test_facts_to_judge_by_are_only_looked_up():
    shaped = {"name": "a", "shape": "p4d.24xlarge", "taints": ["a:NoSchedule"], "sharing": HALVES}
    config = configured(shaped, options={"derive": False})
    assert config["pools"] == [{**shaped, "gpu": "A100-40GB", "gpusPerNode": 8, "labels": {}}]
    assert render.objects(config) == render.objects(configured())


def test_pools_from_options_add_tolerations_and_keep_the_driver_mode():
    config = configured(
        pool(os="ubuntu22.04", taints=["a:NoSchedule"]), pool("b", os="rhel9.4"), options={"origin": "helm"}
    )
    assert not untolerated(["a:NoSchedule"], config["daemonsets.tolerations"])
    assert not config["driver.useNvidiaDriverCRD"] and not drivers(config)


TAINTS = st.lists(st.from_regex(r"[ab](=[xy]?)?:(NoSchedule|NoExecute)", fullmatch=True), max_size=3)


@given(st.lists(TAINTS, min_size=1, max_size=3))
def test_tolerations_extend_the_users_once_each_in_any_order(taints):
    own = {"key": "a", "operator": "Exists", "effect": "NoExecute"}
    pools = [pool(f"p{index}", taints=each) for index, each in enumerate(taints)]
    config, turned = (configured(*order, daemonsets={"tolerations": [own]}) for order in (pools, pools[::-1]))
    every = [taint for each in taints for taint in each]
    for path in ("daemonsets.tolerations", "nfd.worker.tolerations"):
        assert config[path] == turned[path] and not untolerated(every, config[path])
        assert len({str(toleration) for toleration in config[path]}) == len(config[path])
    assert config["daemonsets.tolerations"][0] == own
    for each in pools:
        assert not untolerated(each["taints"], workload_targets(config)[each["name"]]["tolerations"])


def test_infrastructure_places_the_operator_and_nfd_but_not_its_workers():
    config = configured(infrastructure={"nodeSelector": {"role": "system"}, "taints": ["system:NoSchedule"]})
    pods = [
        (item["kind"], item["spec"]["template"]["spec"])
        for item in render.objects(config)
        if "template" in item.get("spec", {})
    ]
    placed = [
        kind
        for kind, pod in pods
        if pod.get("nodeSelector", {}).get("role") == "system"
        and not untolerated(["system:NoSchedule"], pod["tolerations"])
    ]
    assert placed == ["Deployment"] * 3 and len(pods) == 4


@pytest.mark.parametrize("version", shipped_versions())
@pytest.mark.parametrize(
    ("sharing", "strategy", "resources"),
    [
        (SLICED, "single", {GPU: 8}),
        ({"mps": {"replicas": 3, "renameByDefault": True}}, "single", {f"{GPU}.shared": 6}),
        (HALVES, "single", {GPU: 4}),
        (HALVES | SLICED, "single", {GPU: 16}),
        (UNEVEN, "mixed", {HALF: 2, SEVENTH: 4}),
        (UNEVEN | SLICED, "mixed", {HALF: 8, SEVENTH: 16}),
        ({"mig": {"devices": [{"indices": [1], "profiles": {"3g.20gb": 2}}]}}, "mixed", {GPU: 1, HALF: 2}),
    ],
)
def test_sharing_gives_the_strategy_and_the_resources(version, sharing, strategy, resources):
    config = configured(pool(sharing=sharing), pool("plain"), version=version, driver=SOUND_DRIVER)
    assert config["mig.strategy"] == strategy and errors(config) == []
    assert {name: found.resources for name, found in capacities(config).items()} == {"a": resources, "plain": {GPU: 2}}
    assert set(workload_targets(config)["a"]["resourceNames"]) == set(resources)


def test_mps_beside_mixed_mig_leaves_the_strategy_to_each_node():
    config = configured(pool(sharing=UNEVEN), pool("b", sharing={"mps": {"replicas": 2}}), pool("c", sharing=HALVES))
    assert config["mig.strategy"] is None and errors(config) == []
    assert [found.resources for found in capacities(config).values()] == [{HALF: 2, SEVENTH: 4}, {GPU: 4}, {GPU: 4}]


def test_a_sole_pool_needs_no_labels_where_the_operator_has_a_default():
    assert configured(pool(sharing=SLICED))["devicePlugin.config.default"] == "a"
    assert configured(pool(sharing=SLICED, nodeNames=["n"]))["devicePlugin.config.default"] is None
    assert configured(pool(sharing=SLICED), pool("b"))["devicePlugin.config.default"] is None
    assert configured(pool(workload="kata"))["ccManager.defaultMode"] == "off"
    assert "nodeSelector" not in drivers(configured(pool(driver={"version": "580.1.1"})))["a"]
    assert workload_targets(configured(pool()))["a"]["nodeSelector"] == {"nvidia.com/gpu.present": "true"}


def test_generated_files_join_the_users():
    mine = {"whole": [{"devices": "all", "mig-enabled": True, "mig-devices": {"7g.40gb": 1}}]}
    config = configured(
        pool(sharing=HALVES | SLICED),
        pool("b", labels={"nvidia.com/mig.config": "whole", "nvidia.com/device-plugin.config": "mine"}),
        migManager={"config": {"data": {"config.yaml": yaml.safe_dump({"version": "v1", "mig-configs": mine})}}},
        devicePlugin={"config": {"data": {"mine": "sharing: {timeSlicing: {resources: [{name: gpu, replicas: 5}]}}"}}},
    )
    layouts = yaml.safe_load(config["migManager.config.data"]["config.yaml"])["mig-configs"]
    assert set(layouts) == {"whole", "a", "all-disabled"} and errors(config) == []
    assert [found.resources for found in capacities(config).values()] == [{GPU: 16}, {GPU: 10}]


def test_capacity_follows_built_in_layouts_and_admits_what_it_cannot_see():
    balanced = pool(labels={"nvidia.com/mig.config": "all-balanced"})
    found = capacities(configured(balanced, mig={"strategy": "mixed"}))["a"]
    assert found.resources == {SEVENTH: 4, "nvidia.com/mig-2g.10gb": 2, HALF: 2}
    found = capacities(configured(pool(), devicePlugin={"config": {"name": "elsewhere", "default": "any"}}))["a"]
    assert found.unknown and not found.resources


def test_names_that_yaml_would_misread_stay_text():
    config = configured(pool("no", sharing=HALVES), pool("1e3", sharing=HALVES), pool("010", sharing=HALVES))
    text = config["migManager.config.data"]["config.yaml"]
    assert set(yaml.safe_load(text)["mig-configs"]) == {"no", "1e3", "010", "all-disabled"} and '"1e3"' in text


def test_workloads_give_labels_and_settings():
    config = configured(pool(ccMode="ppcie", gpu="H200"), pool("b", workload="kata"), pool("c"))
    chosen = [
        [each["labels"].get(f"nvidia.com/{key}") for key in ("gpu.workload.config", "cc.mode")]
        for each in config["pools"]
    ]
    assert chosen == [["vm-passthrough", "ppcie"], ["vm-passthrough", "off"], [None, None]]
    assert config.deploys("kataSandboxDevicePlugin") and config.deploys("ccManager")
    assert [target["resourceName"] for target in workload_targets(config).values()] == ["nvidia.com/pgpu"] * 2 + [GPU]


def test_vgpu_types_give_the_device_managers_file():
    config = configured(
        pool(gpu="A10", vgpuTypes={"A10-4Q": 6}), vgpuManager={"repository": "r.example", "version": "1.2"}
    )
    sets = yaml.safe_load(config["vgpuDeviceManager.config.data"]["config.yaml"])["vgpu-configs"]
    assert sets[config["pools"][0]["labels"]["nvidia.com/vgpu.config"]] == [
        {"devices": "all", "vgpu-devices": {"A10-4Q": 6}}
    ]
    assert config.deploys("vgpuManager") and errors(config) == []


@pytest.mark.parametrize("version", shipped_versions())
def test_each_pool_gets_one_driver_and_a_new_pool_leaves_them_alone(version):
    pools = [pool(os="ubuntu22.04", taints=["a:NoSchedule"]), pool("default", os="ubuntu24.04")]
    new = pool("new", os="ubuntu22.04", taints=["new:NoSchedule"])
    before = configured(*pools, version=version, driver=SOUND_DRIVER)
    after = configured(new, *pools, version=version, driver=SOUND_DRIVER)
    assert errors(after) == []
    assert {name: spec for name, spec in drivers(after).items() if name != "new"} == drivers(before)
    specs = [spec for spec in drivers(after).values() if not spec.get("default")]
    for labels, taints in [(each["labels"], each["taints"]) for each in after["pools"]] + [({}, [])]:
        serving = [spec for spec in specs if spec["nodeSelector"].items() <= labels.items()]
        assert len(serving) == bool(labels) and not any(untolerated(taints, spec["tolerations"]) for spec in serving)


def test_a_default_driver_stays_when_a_pool_brings_its_own():
    mode, old = {"driver": {"useNvidiaDriverCRD": True}}, [pool(os="ubuntu22.04"), pool("b", os="rhel9.4")]
    after = drivers(configured(*old, pool("new", taints=["new:NoSchedule"], driver={"version": "580.1.1"}), **mode))
    assert after.pop("new")["version"] == "580.1.1"
    assert after == drivers(configured(**mode))


def test_typed_metrics_join_the_file():
    metrics = [{"field": "DCGM_FI_DEV_FB_USED", "help": 'Used, in "MiB"'}]
    config = configured(dcgmExporter={"metrics": metrics, "config": {"data": {"dcgm-metrics.csv": "# Ours"}}})
    (config_map,) = (
        item for item in render.objects(config) if item["metadata"]["name"] == config["dcgmExporter.config.name"]
    )
    assert config_map["data"] == {"dcgm-metrics.csv": '# Ours\nDCGM_FI_DEV_FB_USED,gauge,"Used, in ""MiB"""\n'}
    assert errors(config) == []


def test_sharing_has_one_form_however_it_is_written():
    mig = gpu.Mig(profiles={"3g.20gb": 2})
    for sharing in (mig, gpu.Sharing(mig=mig), HALVES, HALVES["mig"]):
        assert gpu.Pool(name="a", sharing=sharing).tree()["sharing"] == HALVES


@pytest.mark.parametrize(
    ("sharing", "told"),
    [
        ({"replicas": 4}, "under `timeSlicing` or `mps`"),
        ({"timeslicing": {"replicas": 4}}, "Did you mean `timeSlicing`"),
        ({"timeSlicing": {"replicas": 1}}, "sharing.timeSlicing.replicas"),
        ({"mps": {"replicas": 2}, **HALVES}, "does not combine"),
        ({"mig": {"profiles": {"3g": 2}}}, "a MIG profile such as"),
        ({"profiles": {"3g": 2}}, "a MIG profile such as"),
        ({"mig": {"devices": [{"indices": [0, 0], **HALVES["mig"]}]}}, "GPU 0 more than once"),
        ({}, "Needs one of"),
    ],
)
def test_mistakes_in_sharing_say_what_to_write(sharing, told):
    with pytest.raises(gpu.ConfigError, match=told):
        configured(pool(sharing=sharing))


@pytest.mark.parametrize("preview", [False, True])
def test_labels_and_selectors_may_be_outputs(preview):
    def program():
        late = pulumi.Output.from_input("x")
        pools = [
            pool(os="ubuntu22.04", nodeSelector={"group": late}, taints=["a:NoSchedule"], sharing=HALVES),
            pool(
                "b",
                os="ubuntu24.04",
                labels={"team": late},
                nodeNames=["n"],
                driver={"version": late.apply(lambda _: "580.126.20")},
            ),
        ]
        return gpu.GpuOperator("gpu", {"pools": pools, "daemonsets": {"tolerations": [{"key": late}]}}).pools

    run = mocks.run(program, preview=preview)
    assert run.errors == [] and run.value["a"]["nodeSelector"] == {"group": "x"}
    assert run.one("NodePatch").inputs["metadata"]["labels"]["team"] == "x"


def test_ten_times_the_pools_cost_at_most_ten_times_the_calls():
    def calls(count):
        pools = [
            pool(
                f"p{i}",
                os=f"ubuntu2{i % 2 * 2 + 2}.04",
                nodes=2,
                taints=["sku=gpu:NoSchedule"],
                sharing=UNEVEN | SLICED,
            )
            for i in range(count)
        ]
        made = 0

        def tally(*_):
            nonlocal made
            made += 1

        sys.setprofile(tally)
        try:
            config = configured(*pools)
            render.objects(config), rules.check(config), workload_targets(config)
        finally:
            sys.setprofile(None)
        return made

    calls(2)
    assert calls(100) <= 10 * calls(10)


@pytest.mark.parametrize(
    ("settings", "keys"),
    [({"okeAddons": {}}, ["nvidia.com/gpu", "sku"]), ({"platform": "gke"}, ["nvidia.com/gpu", "sku"]), ({}, ["sku"])],
)
def test_workloads_tolerate_the_taint_that_the_cloud_adds(settings, keys):
    config = resolve({**settings, "pools": [{"name": "a", "taints": ["sku=gpu:NoSchedule"]}]})
    assert [toleration["key"] for toleration in workload_targets(config)["a"]["tolerations"]] == keys
