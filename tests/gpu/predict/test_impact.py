import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpu.predict.samples import EVERYTHING, another
from gpu.predict.samples import settings as settings_of
from pulumi_gpu_operator.core.tree import copied, get, merge, put
from pulumi_gpu_operator.gpu.model.policy import ClusterPolicySpec
from pulumi_gpu_operator.gpu.releases import shipped_release, shipped_versions
from pulumi_gpu_operator.stack.impact import impact
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve

DRIVER = "nvidia-driver-daemonset"
OLDER = {"version": "v26.3.3"}
LABEL = {"daemonsets": {"labels": {"team": "ml"}}}
MANUAL = {"driver": {"upgradePolicy": {"autoUpgrade": False}}}
NETWORK = {"okeAddons": {"networkOperator": {"sriov": {"enabled": True}}}}


def configured(tree, unknown=()):
    return resolve(GpuOperatorArgs.from_tree(tree), unknown=unknown)


def effect(old, edit, unknown=()):
    return impact(configured(old), configured(merge(old, edit), unknown))


def pool(name, **more):
    return {"name": name, "os": "ubuntu24.04", "gpu": "A100-40GB", "gpusPerNode": 2, **more}


def pools(*each):
    return {"pools": list(each)}


def drivers(*each):
    return {"nvidiaDrivers": list(each)}


def layouts(**counts):
    entries = (
        f"  {name}: [{{devices: all, mig-enabled: true, mig-devices: {{1g.5gb: {count}}}}}]\n"
        for name, count in counts.items()
    )
    return {"migManager": {"config": {"data": {"config.yaml": "version: v1\nmig-configs:\n" + "".join(entries)}}}}


def network(**own):
    return {"okeAddons": {"networkOperator": own}}


A, B = pool("a"), pool("b")
HALVES, SEVENTHS = ({"profiles": profiles} for profiles in ({"3g.20gb": 2}, {"1g.5gb": 7}))
TAINTED = pool("b", taints=["sku=gpu:NoSchedule"])
CANARY = pool("b", driver={"version": "570.1"})
PER_POOL = {"driver": {"useNvidiaDriverCRD": True}}

# What was there, the edit, the hazards, the warnings, and whether GPU workloads are evicted.
DECISIONS = {
    "label": (OLDER, LABEL, "driver-evicts", "", True),
    "label that keeps pods": ({}, LABEL, "", "driver-restarts", False),
    "label with manual upgrades": (merge(OLDER, MANUAL), LABEL, "", "driver-restart-pending", False),
    "label with sandboxes": (
        {**OLDER, "sandboxWorkloads": {"enabled": True}},
        LABEL,
        "",
        "driver-restart-pending",
        False,
    ),
    "upgrades switched on": (MANUAL, {"driver": None}, "", "driver-upgrades-start", True),
    "mirror": ({}, {"mirror": {"registry": "m.example.com"}}, "driver-evicts", "", True),
    "chosen version": ({}, {"driver": {"version": "570.1"}}, "", "driver-upgrade", True),
    "chosen version and label": (OLDER, {"driver": {"version": "570.1"}, **LABEL}, "", "driver-upgrade", True),
    "pin of the same version and label": (
        OLDER,
        {"driver": {"version": "580.126.20"}, **LABEL},
        "driver-evicts",
        "",
        True,
    ),
    "pin removed": ({"driver": {"version": "570.1"}}, {"driver": None}, "driver-evicts", "", True),
    "release": (OLDER, {"version": "v26.7.0"}, "driver-evicts", "", True),
    "release with a pinned driver": (
        {**OLDER, "driver": {"version": "570.1"}},
        {"version": "v26.7.0"},
        "driver-evicts",
        "",
        True,
    ),
    "skipped series": (
        {"version": "v25.10.1", "driver": {"enabled": False}},
        {"version": "v26.7.0"},
        "",
        "release-series-skipped",
        False,
    ),
    "downgrade": ({"driver": {"enabled": False}}, OLDER, "", "release-downgrade", False),
    "driver off": ({}, {"driver": {"enabled": False}}, "driver-removed", "", True),
    "precompiled": ({}, {"driver": {"usePrecompiled": True, "version": "580"}}, "driver-removed", "", True),
    "policy renamed": ({}, {"clusterPolicyName": "other"}, "driver-removed policy-renamed", "", True),
    "namespace": ({"driver": {"enabled": False}}, {"namespace": "other"}, "namespace-changes", "", False),
    "no policy": ({"driver": {"enabled": False}}, {"policyKind": "none"}, "policy-removed", "", False),
    "to claims": (PER_POOL, {"policyKind": "GPUCluster"}, "", "policy-kind-changes", False),
    "first pools": (OLDER, pools(A, B), "", "", False),
    "pools dropped": ({**OLDER, **pools(A, B)}, {"pools": None}, "", "", False),
    "first pools under NVIDIADrivers": (PER_POOL, pools(A, pool("b", os="rhel9.4")), "", "", False),
    "pool with a taint": ({**OLDER, **pools(A)}, pools(A, TAINTED), "driver-evicts", "", True),
    "pool with a taint that keeps pods": (pools(A), pools(A, TAINTED), "", "driver-restarts", False),
    "pool on another OS": (pools(A), pools(A, pool("b", os="rhel9.4")), "driver-mode-changes", "", True),
    "pool on another OS, one driver": (
        {**pools(A), "driver": {"useNvidiaDriverCRD": False}},
        pools(A, pool("b", os="rhel9.4")),
        "driver-evicts",
        "",
        True,
    ),
    "canary": ({**PER_POOL, **pools(A, B)}, pools(A, CANARY), "driver-removed", "", True),
    "canary dropped": ({**PER_POOL, **pools(A, CANARY)}, pools(A, B), "driver-removed", "", True),
    "immutable": (drivers({"name": "a"}), drivers({"name": "a", "usePrecompiled": True}), "driver-replaced", "", True),
    "driver type": (drivers({"name": "a"}), drivers({"name": "a", "driverType": "vgpu"}), "driver-replaced", "", True),
    "driver renamed": (drivers({"name": "a"}), drivers({"name": "b"}), "driver-removed", "", True),
    "selector narrowed": (
        drivers({"name": "a"}),
        drivers({"name": "a", "nodeSelector": {"team": "ml"}}),
        "driver-removed",
        "driver-restarts",
        True,
    ),
    "driver beside the default": (
        drivers({"name": "default"}),
        drivers({"name": "default"}, {"name": "b", "nodeSelector": {"team": "ml"}}),
        "driver-removed",
        "",
        True,
    ),
    "default workload": (
        {"sandboxWorkloads": {"enabled": True}},
        {"sandboxWorkloads": {"defaultWorkload": "vm-passthrough"}},
        "driver-removed gpu-mode-changes",
        "",
        True,
    ),
    "pool with mixed MIG": (
        pools(pool("a", sharing=HALVES), B),
        pools(pool("a", sharing=HALVES), B, pool("c", sharing={"profiles": {"3g.20gb": 1, "1g.5gb": 3}})),
        "mig-strategy-changes resource-name-changes",
        "",
        False,
    ),
    "chosen strategy": ({}, {"mig": {"strategy": "mixed"}}, "", "mig-strategy-changes", False),
    "new MIG pool": (pools(A, B), pools(A, B, pool("c", sharing=HALVES)), "", "", False),
    "layout": (
        pools(A, pool("b", sharing=HALVES)),
        pools(A, pool("b", sharing=SEVENTHS)),
        "mig-layout-changes",
        "",
        False,
    ),
    "node moved to a MIG pool": (
        pools(pool("a", nodeNames=["m", "n"]), pool("b", nodeNames=["o"], sharing=HALVES)),
        pools(pool("a", nodeNames=["m"]), pool("b", nodeNames=["n", "o"], sharing=HALVES)),
        "mig-layout-changes",
        "",
        False,
    ),
    "layout by hand": (layouts(x=7), layouts(x=3), "mig-layout-changes", "", False),
    "layout added": (layouts(x=7), layouts(x=7, y=3), "", "", False),
    "layout that no pool uses": (
        {**layouts(x=7, y=7), **pools(pool("a", labels={"nvidia.com/mig.config": "x"}))},
        layouts(x=7, y=3),
        "mig-layout-changes",
        "",
        False,
    ),
    "fewer replicas": (
        pools(A, pool("b", sharing={"timeSlicing": {"replicas": 4}})),
        pools(A, pool("b", sharing={"timeSlicing": {"replicas": 2}})),
        "",
        "capacity-shrinks",
        False,
    ),
    "shared name": (
        pools(A, B),
        pools(A, pool("b", sharing={"timeSlicing": {"replicas": 2, "renameByDefault": True}})),
        "resource-name-changes",
        "",
        False,
    ),
    "file under a fixed name": (
        {"driver": {"certConfig": {"data": {"a.crt": "1"}}}},
        {"driver": {"certConfig": {"data": {"a.crt": "2"}}}},
        "",
        "edit-not-applied",
        False,
    ),
    "file added to the driver": (
        {"driver": {"certConfig": {"data": {"a.crt": "1"}}}},
        {"driver": {"certConfig": {"data": {"b.crt": "2"}}}},
        "driver-evicts",
        "",
        True,
    ),
    "add-on argument": ({"okeAddons": {}}, {"mig": {"strategy": "mixed"}}, "", "mig-strategy-changes", False),
    "SR-IOV prefix": (NETWORK, network(sriov={"resourcePrefix": "example.com"}), "sriov-prefix-changes", "", False),
    "SR-IOV prefix spelt out": (NETWORK, network(sriov={"resourcePrefix": "nvidia.com"}), "", "", False),
    "CNI directory": (NETWORK, network(cniBinDirectory="/usr/cni"), "cni-directory-changes", "", False),
}


@pytest.mark.parametrize(("old", "edit", "hazards", "warnings", "evicts"), DECISIONS.values(), ids=DECISIONS)
def test_decisions(old, edit, hazards, warnings, evicts):
    found = effect(old, edit)
    rules = [" ".join(sorted({finding.rule for finding in each})) for each in (found.hazards, found.warnings)]
    assert (*rules, found.evicts_gpu_workloads) == (hazards, warnings, evicts)


@pytest.mark.parametrize(
    "edit",
    [
        {
            "unset": [
                "daemonsets.tolerations",
                "daemonsets.priorityClassName",
                "driver.startupProbe",
                "hostPaths.rootFS",
            ]
        },
        {"driver": {"env": [], "args": [], "hostNetwork": False, "resources": {}, "imagePullSecrets": []}},
        {"driver": {"repository": "nvcr.io", "image": "nvidia/driver"}},
        {"driver": {"rdma": {"useHostMofed": True}, "licensingConfig": {"nlsEnabled": False}}},
        {"toolkit": {"resources": {"limits": {"memory": "1024Mi"}}, "env": [{"name": "A", "value": ""}]}},
        {"cluster": {"containerRuntime": "cri-o"}, "guard": {"allow": ["change-0"]}},
    ],
)
def test_another_spelling_of_the_same_changes_nothing(edit):
    old = {**OLDER, "toolkit": {"resources": {"limits": {"memory": "1Gi"}}, "env": [{"name": "A"}]}}
    assert effect(old, edit).lines() == []


@pytest.mark.parametrize(("version", "restarts"), [("v25.10.1", True), ("v26.3.3", False)])
def test_the_validators_pull_secrets_once_reached_the_driver(version, restarts):
    found = effect({"version": version}, {"validator": {"imagePullSecrets": ["registry"]}})
    assert (DRIVER in found.restarted) is restarts


@pytest.mark.parametrize(
    "key", ["driver", "toolkit", "devicePlugin", "gfd", "dcgmExporter", "migManager", "cdi", "dcgm"]
)
def test_a_switch_that_is_unset_is_on_as_the_controller_has_it(key):
    found = effect({}, {"unset": [f"{key}.enabled"]})
    assert (list(found.created), list(found.deleted)) == (["nvidia-dcgm"] * (key == "dcgm"), [])
    assert key == "dcgm" or not found.restarted


@pytest.mark.parametrize("edit", [{"unset": ["hostPaths.rootFS"]}, {"driver": {"certConfig": {"name": "unused"}}}])
def test_an_nvidia_drivers_digest_takes_settings_as_written(edit):
    assert effect(drivers({"name": "a", "usePrecompiled": True}), edit).evicts_gpu_workloads


@pytest.mark.parametrize("key", ["certConfig", "repoConfig", "kernelModuleConfig"])
def test_a_new_file_reinstalls_the_nvidia_drivers_that_inherit_its_config_map(key):
    old = merge(PER_POOL, pools(A, CANARY), {"driver": {key: {"data": {"a": "1"}}}})
    added, edited = (effect(old, {"driver": {key: {"data": {name: "2"}}}}) for name in "ba")
    assert [(each.rule, each.at[-2:]) for each in added.hazards] == [("driver-evicts", (key, "data"))] * 2
    assert added.warnings == []
    assert (edited.restarted, [each.rule for each in edited.warnings]) == ({}, ["edit-not-applied"])


OPENSHIFT = {"platform": "openshift"}
VGPU = merge(OPENSHIFT, {key: EVERYTHING[key] for key in ("sandboxWorkloads", "vgpuManager")})
ARGUMENTS = {"driver": {"args": ["load"]}}
MEMORY = {"driver": {"resources": {"limits": {"memory": "3Gi"}}}}
EXPORTER_ENV = {"dcgmExporter": {"env": [{"name": "A", "value": "1"}]}}
LICENSED = {"name": "a", "inherit": False, "licensingConfig": {"name": "licence"}}


def probed(**probe):
    return drivers({"name": "a", "inherit": False, "startupProbe": {"initialDelaySeconds": 9, **probe}})


@pytest.mark.parametrize(
    ("old", "edit", "name", "restarts"),
    [
        (OPENSHIFT, ARGUMENTS, DRIVER, False),
        ({**OPENSHIFT, "operator": {"use_ocp_driver_toolkit": False}}, ARGUMENTS, DRIVER, True),
        ({**OPENSHIFT, **PER_POOL, "version": "v25.10.1"}, ARGUMENTS, "nvidia-gpu-driver", False),
        ({**OPENSHIFT, **PER_POOL}, ARGUMENTS, "nvidia-gpu-driver", True),
        (VGPU, {"gdrcopy": {"enabled": True}}, "nvidia-vgpu-manager", True),
        (VGPU, MEMORY, "nvidia-vgpu-manager", True),
        ({**VGPU, "version": "v25.3.4"}, MEMORY, "nvidia-vgpu-manager", False),
        ({"version": "v25.3.4"}, EXPORTER_ENV, "nvidia-dcgm-exporter", False),
        ({"version": "v25.3.4", **OPENSHIFT}, EXPORTER_ENV, "nvidia-dcgm-exporter", True),
        (probed(), probed(periodSeconds=10, timeoutSeconds=1, failureThreshold=3), "nvidia-gpu-driver", False),
        (probed(), probed(timeoutSeconds=60), "nvidia-gpu-driver", True),
        *(
            (drivers(LICENSED), drivers(merge(LICENSED, {"licensingConfig": {"nlsEnabled": on}})), "nvidia-gpu", not on)
            for on in (True, False)
        ),
    ],
)
def test_settings_that_reach_a_pod_only_in_some_installs(old, edit, name, restarts):
    assert any(each.startswith(name) for each in effect(old, edit).restarted) == restarts


@pytest.mark.parametrize(("version", "created"), [("v25.10.1", ["nvidia-gpu-driver-<os>"]), ("v26.3.3", [])])
def test_older_releases_serve_an_nvidia_driver_without_the_switch(version, created):
    old = {"version": version, "driver": {"enabled": False}}
    assert effect(old, drivers({"name": "a"})).created == created


def test_a_variable_written_twice_counts_twice_in_an_nvidia_drivers_digest():
    once, twice = ({"driver": {"env": [{"name": "A", "value": "1"}] * times}} for times in (1, 2))
    assert effect(merge(PER_POOL, twice), once).evicts_gpu_workloads


def test_reordered_variables_restart_the_driver_without_reinstalling_it():
    env = [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}]
    found = effect({"driver": {"env": env}}, {"driver": {"env": env[::-1]}})
    assert (found.restarted, found.evicts_gpu_workloads) == ({DRIVER: ["driver.env"]}, False)


def test_a_pools_driver_restarts_alone():
    found = effect(pools(A, CANARY), pools(A, pool("b", driver={"version": "570.2"})))
    assert [(change.action, change.workload.owner) for change in found.changes] == [("restart", "NVIDIADriver/b")]
    assert "pool `b`" in found.warnings[0].message
    assert found.inferred


def test_a_version_written_for_one_pool_excuses_no_other():
    found = effect({**OLDER, **pools(A, pool("b", driver={"version": "595.91.07"}))}, {"version": "v26.7.0"})
    assert any("NVIDIADriver `a`" in hazard.message for hazard in found.hazards)


def test_a_layout_change_names_only_its_own_pool():
    old = pools(pool("a", sharing=HALVES), pool("b", sharing=HALVES))
    (hazard,) = effect(old, pools(pool("a", sharing=HALVES), pool("b", sharing=SEVENTHS))).hazards
    assert "pool `b`," in hazard.message


@pytest.mark.parametrize(
    ("policy", "nodes", "at_a_time", "text"),
    [
        ({}, 64, 1, "1 node at a time"),
        ({"maxParallelUpgrades": 0}, 10, 3, "3 nodes at a time"),
        ({"maxParallelUpgrades": 0}, None, None, "25% of the nodes at a time"),
        ({"maxParallelUpgrades": 8, "maxUnavailable": 2}, None, 2, "2 nodes at a time"),
        ({"maxParallelUpgrades": 0, "maxUnavailable": "100%"}, None, None, "on all nodes at once"),
        ({"autoUpgrade": False}, 64, None, "deleted by hand"),
    ],
)
def test_nodes_at_a_time(policy, nodes, at_a_time, text):
    found = effect({"driver": {"upgradePolicy": policy}, **pools(pool("a", nodes=nodes))}, {"driver": {"version": "1"}})
    assert found.nodes_at_a_time == at_a_time
    assert text in found.lines()[0]


def test_only_what_was_not_recorded_is_marked_inferred():
    assert effect(OLDER, LABEL).inferred == ()
    assert effect(OLDER, {"version": "v26.7.0"}).inferred == ("a change of release",)


def test_the_token_names_one_change():
    token = effect(OLDER, LABEL).token
    assert effect(OLDER, {**LABEL, "guard": {"allow": [token]}, "gfd": {"version": "v1"}}).token == token
    assert effect(OLDER, {"daemonsets": {"labels": {"team": "web"}}}).token != token
    assert effect(merge(OLDER, LABEL), {"daemonsets": None}).token != token
    assert effect(OLDER, {**LABEL, "clusterPolicyName": "other"}).token != token


def test_no_value_is_shown():
    found = effect(OLDER, {"driver": {"env": [{"name": "TOKEN", "value": "hunter2"}]}})
    assert found.hazards
    assert "hunter2" not in str([found.lines(), found.hazards, found.warnings, found])


def test_an_unknown_value_may_evict():
    found = effect(OLDER, LABEL, unknown=[("daemonsets", "labels", "team")])
    assert "GPU workloads are evicted." in found.lines()
    found = effect(merge(OLDER, LABEL), {}, unknown=[("daemonsets", "labels", "team")])
    assert found.lines()[0].startswith(f"may restart {DRIVER}")
    assert "may be evicted" in found.hazards[0].message


def test_an_unknown_version_excuses_nothing_else():
    old, unknown = {**OLDER, "driver": {"version": "570.1"}}, [("driver", "version")]
    assert not effect(old, {}, unknown).hazards
    assert effect(old, LABEL, unknown).hazards


def test_an_unknown_switch_is_a_hazard():
    assert [hazard.rule for hazard in effect({}, {}, [("driver", "enabled")]).hazards] == ["impact-unknown"]


SETTINGS = list(settings_of(ClusterPolicySpec, shipped_release("v24.6.2")))


@st.composite
def configurations(draw):
    tree = copied(draw(st.sampled_from([{}, EVERYTHING, pools(A, CANARY)])))
    tree["version"] = draw(st.sampled_from(shipped_versions()))
    for path, shape in draw(st.lists(st.sampled_from(SETTINGS), max_size=5)):
        put(tree, path, another(path, shape, get(tree, path)))
    return tree


@settings(max_examples=40, derandomize=True, deadline=None)
@given(configurations(), configurations(), st.lists(st.sampled_from(SETTINGS), max_size=2), st.integers(1, 3))
def test_properties(first, second, unknown, depth):
    old, new = resolve(first), resolve(second)
    assert impact(old, old).lines() == impact(old, old).hazards == []
    there = impact(old, new)
    back = impact(new, old)
    refused = any(finding.rule == "operand-refused" for finding in there.warnings + back.warnings)
    if not refused and first.get("pools") == second.get("pools"):
        assert (there.created, there.deleted, [*there.restarted]) == (back.deleted, back.created, [*back.restarted])
    # Knowing less never hides an eviction.
    blurred = impact(old, resolve(second, unknown=[path[:depth] for path, _ in unknown]))
    assert blurred.evicts_gpu_workloads or not there.evicts_gpu_workloads
