"""The rules and the prediction go by the same drivers and the same pool sizes."""

from clouds.test_pools import described
from gpu.predict.test_impact import configured, drivers, effect, pool, pools
from pulumi_gpu_operator.core.tree import merge
from pulumi_gpu_operator.gpu.predict.drivers import drivers as drivers_in_effect
from pulumi_gpu_operator.stack.rules import check

PRODUCTION = {"checks": {"packs": ["production"]}}


def messages(tree, rule):
    return [each.message for each in check(configured(merge(tree, PRODUCTION))) if each.rule == rule]


def test_a_pool_that_scales_counts_at_its_largest():
    tree = described("oke", nodes=2, cloud={"autoscaling": {"maxNodes": 400}}) | {"driver": {"enabled": True}}
    assert messages(tree, "driver-upgrade-too-slow") == ["Upgrading 400 nodes, 1 at a time, takes 400 steps."]
    unlimited = merge(tree, {"driver": {"upgradePolicy": {"maxParallelUpgrades": 0}}})
    assert effect(unlimited, {"driver": {"version": "570.1"}}).nodes_at_a_time == 100


def test_a_vgpu_manager_is_never_upgraded_automatically():
    manager = {"vgpuManager": {"enabled": True, "repository": "r.example", "version": "1"}}
    tree = manager | pools(pool("a", driver={}, nodes=1), pool("b", workload="vm-vgpu", nodes=400))
    assert messages(tree, "driver-upgrade-too-slow") == []
    assert [each.rule for each in effect(tree, {"vgpuManager": {"version": "2"}}).warnings] == [
        "driver-restart-pending"
    ]


def test_a_driver_that_selects_an_os_serves_the_pools_that_declare_it():
    selector = {"feature.node.kubernetes.io/system-os_release.ID": "rhel"}
    tree = drivers({"name": "r", "nodeSelector": selector}) | pools(pool("a"), pool("b", os="rhel9.4"))
    (driver,) = drivers_in_effect(configured(tree))
    assert [each["name"] for each in driver.pools_with("os", "--node-os")] == ["b"]
