"""Pauses, moves between drivers, the pace, and the paths that messages name."""

import pytest

from gpu.predict.test_impact import MANUAL, OLDER, PER_POOL, A, B, configured, drivers, effect, layouts, pool, pools
from gpu.predict.test_node_changes import named, verdict
from pulumi_gpu_operator.core.tree import merge
from pulumi_gpu_operator.stack.impact import impact
from pulumi_gpu_operator.stack.resolve import resolve

ZERO = {"driver": {"upgradePolicy": {"maxUnavailable": 0}}}
ENV = {"driver": {"env": [{"name": "A", "value": "1"}]}}
OLD, NEW = {"version": "580.126.20"}, {"version": "590.48.01"}
TWO_DRIVERS = pools(pool("a", driver=OLD, nodes=8), pool("b", driver=NEW, nodes=8))
PENDING = ("", "driver-restart-pending", False)


def hazards_of(found):
    return [each for each in found.risks if each.finding.severity == "error"]


def reached(risk, **nodes):
    return [name for name, labels in nodes.items() if any(each.matches(name, labels) for each in risk.nodes)]


@pytest.mark.parametrize("release", [OLDER, {}])
@pytest.mark.parametrize("base", [{}, TWO_DRIVERS])
@pytest.mark.parametrize("pause", [MANUAL, ZERO, {"driver": {"upgradePolicy": {"maxUnavailable": "0%"}}}])
def test_a_pause_holds_a_change_back_and_resuming_may_evict(release, base, pause):
    running = merge(release, base)
    assert verdict(running, merge(running, pause, ENV)) == PENDING
    assert verdict(merge(running, pause), running) == ("", "driver-upgrades-start", True)


def test_one_pause_that_gives_way_to_another_evicts_nothing():
    assert verdict(MANUAL, ZERO) == verdict(ZERO, MANUAL) == ("", "", False)


def test_upgrades_that_start_as_a_side_effect_are_a_hazard():
    assert verdict({"sandboxWorkloads": {"enabled": True}}, {})[0] == "driver-upgrades-start gpu-mode-changes"


@pytest.mark.parametrize(
    ("old", "edit", "races"),
    [(OLDER, ENV, False), (PER_POOL, ENV, False), (OLDER | PER_POOL, ENV, True), (OLDER, {"version": "v26.7.0"}, True)],
)
def test_helm_does_not_write_a_pause_first(old, edit, races):
    new = merge(old, edit, MANUAL)
    found = impact(resolve(old, origin="helm"), resolve(new, origin="helm"))
    assert found.evicts_gpu_workloads == any("first, alone" in each.fix for each in found.hazards) == races
    assert verdict(old, new) == PENDING


def test_sandbox_workloads_are_no_pause_that_is_written_first():
    old = OLDER | PER_POOL
    assert verdict(old, merge(old, ENV, {"sandboxWorkloads": {"enabled": True}}))[0] == "driver-evicts"


def test_widening_a_canary_is_a_hazard_for_the_nodes_that_move():
    def split(*canaries):
        rest = [name for name in ("n1", "n2", "n3", "n4") if name not in canaries]
        return configured(pools(named("train", *rest, driver=OLD), named("canary", *canaries, driver=NEW)))

    found = impact(split("n1"), split("n1", "n2", "n3"))
    (hazard,) = hazards_of(found)
    assert (hazard.finding.rule, hazard.evicts, hazard.only_if_busy) == ("driver-removed", True, False)
    train = {"gpuop/pool": "train"}
    assert reached(hazard, n1={"gpuop/pool": "canary"}, n2=train, n3=train, n4=train) == ["n2", "n3"]
    assert found.token != impact(split("n1"), split("n1", "n2")).token


@pytest.mark.parametrize(
    ("added", "nodes"),
    [
        ([named("a", "m", "n", driver=NEW)], ["n"]),
        ([named("a", "m", driver=NEW), named("c", "n", driver=NEW)], ["n"]),
        ([named("a", "m", driver=NEW), pool("c", nodeSelector={"tier": "x"}, driver=NEW)], ["o"]),
    ],
)
def test_a_node_that_leaves_the_default_driver_is_a_hazard_while_it_is_busy(added, nodes):
    found = effect(pools(B, named("a", "m", driver=NEW)) | PER_POOL, pools(B, *added))
    (hazard,) = hazards_of(found)
    assert (hazard.finding.rule, hazard.only_if_busy, found.evicts_gpu_workloads) == ("driver-removed", True, True)
    assert reached(hazard, m={"gpuop/pool": "a"}, n={}, o={"tier": "x"}) == nodes


def test_the_default_driver_may_have_nodes_outside_the_pools():
    found = effect(TWO_DRIVERS, {"driver": {"version": "570.1"}})
    assert "outside the pools" in found.warnings[0].message
    assert found.lines()[0] == "GPU workloads may be evicted."


@pytest.mark.parametrize(
    ("release", "policy", "expected"),
    [
        ({}, {}, 2),
        (OLDER, {}, 1),
        ({}, {"maxParallelUpgrades": 0, "maxUnavailable": 3}, 6),
        (OLDER, {"maxParallelUpgrades": 0}, 4),
        (OLDER, {"maxParallelUpgrades": 0, "maxUnavailable": "100%"}, 16),
        ({}, {"maxUnavailable": 0}, None),
    ],
)
def test_nodes_at_a_time_adds_up_the_upgrade_policies(release, policy, expected):
    found = effect(merge(release, TWO_DRIVERS, {"driver": {"upgradePolicy": policy}}), ENV)
    assert found.nodes_at_a_time == expected
    assert any("More nodes may restart" in line for line in found.lines()) == bool(expected)


@pytest.mark.parametrize("release", [OLDER, {}])
@pytest.mark.parametrize(
    ("old", "edit", "path"),
    [
        (TWO_DRIVERS, pools(pool("a", driver=NEW), pool("b", driver=NEW)), "pools[0].driver.version"),
        (TWO_DRIVERS, pools(pool("a", driver=OLD), pool("b", driver={})), "pools[1].driver.version"),
        (TWO_DRIVERS, ENV, "driver.env"),
        (TWO_DRIVERS, {"daemonsets": {"labels": {"team": "ml"}}}, "daemonsets.labels"),
        (TWO_DRIVERS, {"driver": {"repoConfig": {"configMapName": "a"}}}, "driver.repoConfig.configMapName"),
        (TWO_DRIVERS, pools(pool("a", driver=OLD), pool("c", driver=OLD)), None),
        (PER_POOL, {"driver": {"version": "570.1"}}, "driver.version"),
        (drivers({"name": "a"}), drivers({"name": "a", "version": "570.1"}), "nvidiaDrivers[0].version"),
    ],
)
def test_paths_are_those_that_the_user_wrote(release, old, edit, path):
    found = effect(merge(release, old), edit)
    paths = {each.path for each in (*found.hazards, *found.warnings)}
    if path is None:
        assert paths <= {"driver", "pools[1].driver"} and paths
        assert "nvidiaDrivers" not in str([paths, found.lines()])
    else:
        assert paths == {path}
        assert {cause for name, causes in found.restarted.items() if "driver" in name for cause in causes} == {path}


def supplied(section, files, **metadata):
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "mine", **metadata}, "data": files}
    return merge(section, {"extraObjects": [config_map]})


def mig_files(count):
    return layouts(x=count)["migManager"]["config"]["data"]


def plugin_files(rename):
    sharing = f"{{timeSlicing: {{renameByDefault: {rename}, resources: [{{name: gpu, replicas: 2}}]}}}}"
    return {"any": f"version: v1\nsharing: {sharing}\n"}


MIG_NAMED = {"migManager": {"config": {"name": "mine"}}}
CERTIFICATES = {"driver": {"certConfig": {"name": "mine"}}}


@pytest.mark.parametrize(
    ("section", "before", "after", "rule"),
    [
        (MIG_NAMED, mig_files(7), mig_files(3), "mig-layout-changes"),
        (
            MIG_NAMED | pools(pool("a", labels={"nvidia.com/mig.config": "x"}), B),
            mig_files(7),
            mig_files(3),
            "mig-layout-changes",
        ),
        (
            {"devicePlugin": {"config": {"name": "mine", "default": "any"}}},
            plugin_files("false"),
            plugin_files("true"),
            "resource-name-changes",
        ),
        (CERTIFICATES, {"a.crt": "1"}, {"b.crt": "1"}, "driver-evicts"),
        (merge(CERTIFICATES, PER_POOL), {"a": "1"}, {"b": "1"}, "driver-evicts"),
    ],
)
def test_a_named_config_map_in_extra_objects_is_judged_as_data_is(section, before, after, rule):
    assert verdict(supplied(section, before), supplied(section, after))[0] == rule
    assert verdict(supplied(section, before), supplied(section, before)) == ("", "", False)
    assert verdict(*(supplied(section, files, namespace="other") for files in (before, after))) == ("", "", False)


def test_an_edit_to_a_supplied_file_is_reported_where_it_was_made():
    found = effect(supplied(MIG_NAMED, mig_files(7)), supplied(MIG_NAMED, mig_files(3)))
    assert {each.path for each in (*found.hazards, *found.warnings)} == {"extraObjects[0]"}
    found = effect(supplied(MIG_NAMED, mig_files(7)), {"overrides": {"ConfigMap/mine": {"data": mig_files(3)}}})
    assert [each.rule for each in found.hazards] == ["mig-layout-changes"]


def test_another_config_map_of_layouts_may_change_them():
    assert verdict(MIG_NAMED, {"migManager": {"config": {"name": "yours"}}})[0] == "mig-layout-changes"


def test_other_vgpu_types_under_the_same_label_are_a_hazard():
    old, new = (pools(A, named("b", "n", vgpuTypes={"A100-4C": count})) for count in (2, 4))
    assert verdict(old, new)[0] == "gpu-mode-changes"


def test_what_the_prediction_does_not_follow_is_not_cleared():
    driver = {"apiVersion": "nvidia.com/v1alpha1", "kind": "NVIDIADriver", "metadata": {"name": "a"}}
    assert verdict({"extraObjects": [driver]}, {})[0] == "impact-unknown"
    patch = {"overrides": {"Node/n": {"metadata": {"labels": {"nvidia.com/mig.config": "all-1g.5gb"}}}}}
    assert verdict(pools(named("a", "n")), pools(named("a", "n")) | patch)[0] == "impact-unknown"


def test_joining_a_mig_pool_and_restarting_mps_need_a_token_only_while_busy():
    mps, mig = named("a", "m", sharing={"mps": {"replicas": 2}}), {"profiles": {"3g.20gb": 2}}
    nodes = {"m": {"gpuop/pool": "a"}, "n": {"gpuop/pool": "b"}, "o": {}}
    old = pools(mps, named("b", "n", sharing=mig))
    (joins,) = hazards_of(effect(old, pools(mps, named("b", "n", "o", sharing=mig))))
    assert (joins.finding.rule, joins.only_if_busy, reached(joins, **nodes)) == ("nodes-join-pool", True, ["o"])
    sliced = pool("c", sharing={"timeSlicing": {"replicas": 2}})
    (restarts,) = hazards_of(effect(old, pools(*old["pools"], sliced)))
    assert (restarts.finding.rule, restarts.only_if_busy, reached(restarts, **nodes)) == ("mps-restarts", True, ["m"])


def test_the_only_pool_loses_its_driver_where_a_new_selector_does_not_match():
    old = drivers({"name": "default"}) | pools(pool("b", driver=NEW))
    hazards = hazards_of(effect(old, pools(pool("b", driver=NEW, nodeSelector={"tier": "x"}))))
    assert any(reached(hazard, n={"gpuop/pool": "b"}) for hazard in hazards)


def test_nodes_follow_a_new_default_workload_whatever_their_old_pool_declared():
    old, new = pools(pool("a", workload="container")), pools(pool("b", workload="vm-passthrough"))
    assert verdict(old, new)[0] == "driver-removed gpu-mode-changes"


def test_the_only_pools_nodes_may_have_its_label_when_it_gets_a_driver():
    assert verdict(PER_POOL | pools(B), PER_POOL | pools(pool("b", driver=NEW), A))[0] == "driver-removed"
