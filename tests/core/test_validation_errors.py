import pytest

import pulumi_gpu_operator as gpu
from pulumi_gpu_operator.core.model.lenient import validate_leniently


def findings_of(tree):
    with pytest.raises(gpu.ConfigError) as raised:
        gpu.GpuOperatorArgs.from_tree(tree)
    return {finding.path: finding for finding in raised.value.findings}


def test_a_misspelt_argument_gets_the_nearest_python_name():
    with pytest.raises(gpu.ConfigError, match=r"Driver\.use_precompield: .* Did you mean `use_precompiled`"):
        gpu.Driver(use_precompield=True)


def test_all_mistakes_are_reported_at_once():
    found = findings_of(
        {
            "drivr": {},
            "driver": {"upgradePolicy": {"drain": {"enabled": True}}, "kernelModuleType": "opne"},
            "toolkit": {"env": [{"name": "A", "valueFrom": {}}], "resources": {"limits": {"memory": "4GB"}}},
        }
    )
    assert {path: finding.fix for path, finding in found.items() if "`" in finding.fix[:14]} == {
        "drivr": "Did you mean `driver`?",
        "driver.upgradePolicy.drain.enabled": "Did you mean `enable`?",
        "driver.kernelModuleType": "Did you mean `open`?",
        "toolkit.env[0].valueFrom": "Did you mean `value`?",
    }
    assert "quantity" in found["toolkit.resources.limits.memory"].message


def test_a_misplaced_key_is_told_where_it_belongs():
    assert "`sandboxWorkloads.defaultWorkload`" in findings_of({"defaultWorkload": "container"})["defaultWorkload"].fix


def test_a_key_one_level_too_high_in_a_list_item_is_told_too():
    found = findings_of({"pools": [{"name": "a", "maxNodes": 4}]})
    assert found["pools[0].maxNodes"].fix.startswith("It belongs at `cloud.autoscaling.maxNodes` in this map.")


@pytest.mark.parametrize(
    ("tree", "path"),
    [
        ({"daemonsets": {"labels": {"a b": "c"}}}, "daemonsets.labels.a b"),
        ({"daemonsets": {"labels": {"a": "x" * 64}}}, "daemonsets.labels.a"),
        ({"daemonsets": {"labels": {"a": "b\n"}}}, "daemonsets.labels.a"),
        ({"daemonsets": {"tolerations": [{"effect": "noSchedule"}]}}, "daemonsets.tolerations[0].effect"),
        ({"daemonsets": {"rollingUpdate": {"maxUnavailable": "ten"}}}, "daemonsets.rollingUpdate.maxUnavailable"),
        ({"dcgmExporter": {"serviceMonitor": {"interval": "30"}}}, "dcgmExporter.serviceMonitor.interval"),
        ({"driver": {"startupProbe": {"periodSeconds": 0}}}, "driver.startupProbe.periodSeconds"),
        ({"driver": {"version": 570.10}}, "driver.version"),
        ({"hostPaths": {"rootFS": "host"}}, "hostPaths.rootFS"),
        ({"mirror": {"registry": "https://registry.example.com"}}, "mirror.registry"),
        ({"extraObjects": [{"apiVersion": "v1", "kind": ["Pod"], "metadata": {}}]}, "extraObjects[0]"),
        ({"namespace": "GPU"}, "namespace"),
    ],
)
def test_types_refuse_wrong_values(tree, path):
    assert list(findings_of(tree)) == [path]


def test_numbers_and_booleans_that_are_plainly_text_become_text():
    args = gpu.GpuOperatorArgs.from_tree({"driver": {"version": 580, "env": [{"name": "A", "value": True}]}})
    assert args.tree() == {"driver": {"version": "580", "env": [{"name": "A", "value": "true"}]}}


def test_no_message_or_repr_holds_a_secret():
    assert "hunter2" not in str(findings_of({"proxy": {"https": "user:hunter2@proxy"}})["proxy.https"])
    assert "hunter2" not in repr(gpu.Mirror(login=gpu.RegistryLogin(username="robot", password="hunter2")))


def test_settings_are_frozen():
    with pytest.raises(ValueError, match="frozen"):
        gpu.Driver().version = "580"


def test_salvage_keeps_what_is_right_and_never_widens_a_toleration():
    tolerations = [{"key": "not a key", "operator": "Exists"}]
    tree = {"daemonsets": {"tolerations": tolerations, "lables": {}}, "gfd": "on", "dcgm": {"enabled": True}}
    saved = validate_leniently(gpu.GpuOperatorArgs, tree, keep_under=["daemonsets"])
    assert saved.tree == {"daemonsets": {"tolerations": tolerations}, "dcgm": {"enabled": True}}
    assert {finding.path for finding in saved.findings} == {"daemonsets.tolerations[0].key", "daemonsets.lables", "gfd"}
