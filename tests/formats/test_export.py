import pytest

from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.formats.read import read_values
from pulumi_gpu_operator.formats.write.helm_values import export_findings, helm_values
from pulumi_gpu_operator.stack.resolve import resolve

NFD = "node-feature-discovery"
FILES = {"name": "mine", "data": {"dcgm-metrics.csv": "a\n"}}
DIGEST = "0" * 64


@pytest.mark.parametrize(
    ("tree", "values"),
    [
        ({"driver": {"enabled": True}, "namespace": "gpus"}, {}),
        ({"operator": {"scc": True}}, {"platform": {"openshift": True}}),
        ({"unset": ["operator.resources.limits.cpu"]}, {"operator": {"resources": {"limits": {"cpu": None}}}}),
        ({"daemonsets": {"tolerations": []}}, {"daemonsets": {"tolerations": []}}),
        (
            {"driver": {"upgradePolicy": {"podDeletion": {"force": True}}}},
            {"driver": {"upgradePolicy": {"gpuPodDeletion": {"force": True}}}},
        ),
        (
            {"nfd": {"image": "nfd", "imagePullSecrets": ["a"]}},
            {NFD: {"image": {"repository": "registry.k8s.io/nfd/nfd"}, "imagePullSecrets": [{"name": "a"}]}},
        ),
        (
            {"operator": {"version": f"sha256:{DIGEST}"}},
            {"operator": {"image": "gpu-operator@sha256", "version": DIGEST}},
        ),
        (
            {"dcgmExporter": {"config": FILES}},
            {"dcgmExporter": {"config": {"name": "mine", "create": True, "data": "a\n"}}},
        ),
        (
            {"nfd": {"gc": {"podDisruptionBudget": {"maxUnavailable": 1}}}},
            {NFD: {"gc": {"podDisruptionBudget": {"minAvailable": None, "maxUnavailable": 1}}}},
        ),
        (
            {"policyKind": "GPUCluster"},
            {
                "driver": {"nvidiaDriverCRD": {"enabled": True}},
                "clusterPolicy": {"deployCR": False},
                "gpuCluster": {"deployCR": True},
            },
        ),
    ],
)
def test_values_hold_only_what_differs_in_the_charts_spelling(tree, values):
    assert helm_values(resolve(tree)) == values


@pytest.mark.parametrize(
    ("tree", "path"),
    [
        ({"devicePlugin": {"mps": {"root": "/mps"}}}, "devicePlugin.mps"),
        ({"clusterPolicyName": "mine"}, "clusterPolicyName"),
        ({"operator": {"enabled": False}}, "operator.enabled"),
        ({"operator": {"scc": True, "use_ocp_driver_toolkit": False}}, "operator.use_ocp_driver_toolkit"),
        ({"driver": {"upgradePolicy": {"maxUnavailable": 0}}}, "driver.upgradePolicy.maxUnavailable"),
        ({"driver": {"manager": {"imagePullSecrets": ["own"]}}}, "driver.manager.imagePullSecrets"),
        ({"driver": {"upgradePolicy": {"drain": {"podSelector": "!a"}}}}, "driver.upgradePolicy.drain.podSelector"),
        ({"nfd": {"gc": {"port": 9000}}}, "nfd.gc.port"),
        ({"unset": ["driver.rdma"]}, "driver.rdma"),
        ({"overrides": {"Deployment/gpu-operator": {"spec": {"replicas": 2}}}}, "overrides"),
        ({"version": "v24.6.2", "dcgmExporter": {"config": FILES}}, "dcgmExporter.config.data"),
        ({"version": "v25.10.1", "nvidiaDrivers": [{"name": "mine"}]}, "nvidiaDrivers[0]"),
        ({"version": "v25.3.4", "migManager": {"config": {"default": ""}}}, "migManager.config.default"),
    ],
)
def test_what_the_chart_cannot_express_is_refused_by_name(tree, path):
    with pytest.raises(ConfigError) as error:
        helm_values(resolve(tree))
    assert [(finding.rule, finding.path) for finding in error.value.findings] == [("not-in-chart", path)]


def test_typed_metrics_become_the_exporters_file():
    values = helm_values(resolve({"dcgmExporter": {"metrics": [{"field": "DCGM_FI_DEV_GPU_TEMP", "help": "Heat."}]}}))
    assert list(values["dcgmExporter"]) == ["config"]
    assert values["dcgmExporter"]["config"]["data"] == "DCGM_FI_DEV_GPU_TEMP,gauge,Heat.\n"


def test_other_objects_go_in_extra_objects_with_their_braces_kept_from_helm():
    tree = {"nvidiaDrivers": [{"name": "mine"}], "driver": {"certConfig": {"data": {"a": "{{ b }}"}}}}
    values = helm_values(resolve(tree))
    assert values["driver"]["nvidiaDriverCRD"] == {"enabled": True, "deployDefaultCR": False}
    assert [item["kind"] for item in values["extraObjects"]] == ["ConfigMap", "NVIDIADriver"]
    assert values["extraObjects"][0]["data"] == {"a": "{{`{{`}} b }}"}
    assert read_values(values).tree["extraObjects"][0]["data"] == {"a": "{{ b }}"}


def test_a_driver_that_the_charts_template_would_break_is_written_whole():
    values = helm_values(resolve({"version": "v26.3.3", "driver": {"useNvidiaDriverCRD": True, "version": "580"}}))
    assert values["extraObjects"][0]["spec"]["version"] == "580"


def test_a_mirror_reaches_the_hook_jobs_as_far_as_the_chart_allows():
    config = resolve({"version": "v24.6.2", "mirror": {"registry": "r.example", "pullSecrets": ["a"]}})
    values = helm_values(config)
    assert (values["operator"]["repository"], values["operator"]["imagePullSecrets"]) == ("r.example/nvidia", ["a"])
    assert values[NFD]["image"] == {"repository": "r.example/nfd/node-feature-discovery"}
    assert [finding.rule for finding in export_findings(config)] == ["helm-hook"]


@pytest.mark.parametrize(
    ("values", "version"),
    [
        ({"operator": {"cleanupCRD": True}, NFD: {"postDeleteCleanup": False}}, "v26.7.0"),
        ({"nameOverride": "gpus", "driver": {"nvidiaDriverCRD": {"enabled": True}}}, "v26.7.0"),
        ({"driver": {"imagePullPolicy": "Always", "nvidiaDriverCRD": {"enabled": True}}}, "v25.10.1"),
        ({"driver": {"imagePullPolicy": "Always", "nvidiaDriverCRD": {"enabled": True}}}, "v26.7.0"),
    ],
)
def test_values_that_work_with_helm_come_out_as_they_went_in(values, version):
    reading = read_values(values, {"version": version})
    assert helm_values(reading.resolve(), reading.chart_only) == values
