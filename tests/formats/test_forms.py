import pytest

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import merge, pick
from pulumi_gpu_operator.core.yaml_text import dump_yaml
from pulumi_gpu_operator.formats.read import read_files, read_objects
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve

FLUX = """
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: base}
    data:
      values.yaml: "mig: {strategy: mixed}"
    ---
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: operator, namespace: flux-system}
    spec:
      targetNamespace: gpus
      chart: {spec: {chart: gpu-operator, version: VERSION}}
      valuesFrom: [{kind: ConfigMap, name: base}, {kind: Secret, name: more}]
      values:
        driver: {enabeld: false}
"""
ARGO = """
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: nvidia}
    spec:
      destination: {namespace: gpus}
      sources:
        - {repoURL: https://git.example/config, ref: values}
        - chart: gpu-operator
          targetRevision: v25.10.1
          helm:
            values: |
              driver:
                version: "570"
                enabeld: false
            parameters:
              - {name: driver.version, value: "580.10"}
              - {name: toolkit.enabled, value: "false"}
              - {name: "gfd.env[0].name", value: A}
              - {name: "gfd.env[0].value", value: "1", forceString: true}
              - {name: 'daemonsets.labels.example\\.com/team', value: ml}
"""


def found(reading):
    return [(f.rule, f.severity, f.path, f.line) for f in reading.findings if f.severity != "info"]


def policy(version="v26.3.3", **spec):
    [whole] = (item for item in render.objects(resolve({"version": version})) if item["kind"] == "ClusterPolicy")
    return merge(whole, {"spec": spec})


def driver(name, **spec):
    return {"apiVersion": "nvidia.com/v1alpha1", "kind": "NVIDIADriver", "metadata": {"name": name}, "spec": spec}


def test_a_helm_release_gives_its_values_and_facts(read):
    reading = read(FLUX.replace("VERSION", "v26.3.3"))
    facts = {"version": "v26.3.3", "namespace": "gpus", "releaseName": "gpus-operator"}
    assert pick(reading.tree, (*facts, "mig")) == {**facts, "mig": {"strategy": "mixed"}}
    assert found(reading) == [
        ("values-elsewhere", "warning", "spec.valuesFrom[1]", 13),
        ("ignored-key", "error", "spec.values.driver.enabeld", 15),
    ]


RANGES = {
    "v25.3": "v25.3.4",
    "'<=25.3.2'": "v25.3.2",
    "'>25.3.1 <25.3.3'": "v25.3.2",
    "25.x": "v25.10.1",
    "~25.3.0": "v25.3.4",
    "^24.6.0": "v24.9.2",
    "'*'": "v26.7.0",
    "'>=24.6'": "v26.7.0",
    "'<26'": "v25.10.1",
    "'>=25.0.0 <26.0.0'": "v25.10.1",
    "'>= v25.3, <= v26.3'": "v26.3.3",
    "24.6.2 - 25.3.4": "v25.3.4",
    "24.9.x || 25.3.x": "v25.3.4",
}


@pytest.mark.parametrize(("asked", "used"), RANGES.items())
def test_a_range_is_read_as_its_newest_known_release(read, asked, used):
    reading = read(FLUX.replace("VERSION", asked))
    assert (reading.release.version, reading.findings[0].rule) == (used, "nearest-release")


def test_a_range_with_no_known_release_is_refused_unless_a_release_is_chosen(read):
    with pytest.raises(ConfigError, match=r"1.yaml:12: spec.chart.spec.version: This library ships"):
        read(FLUX.replace("VERSION", "23.x"))
    assert read(FLUX.replace("VERSION", "23.x"), version="24.6.2").release.version == "v24.6.2"


def test_an_application_gives_its_values_and_parameters(read):
    reading = read(ARGO)
    assert reading.tree == {
        "version": "v25.10.1",
        "namespace": "gpus",
        "releaseName": "nvidia",
        "driver": {"version": "580.10"},
        "toolkit": {"enabled": False},
        "gfd": {"env": [{"name": "A", "value": "1"}]},
        "daemonsets": {"labels": {"example.com/team": "ml"}},
    }
    assert found(reading) == [("ignored-key", "error", "spec.sources[1].helm.values.driver.enabeld", 14)]


def test_a_parameter_edits_one_item_of_a_list_in_the_values(read):
    application = """
        kind: Application
        spec:
          source:
            chart: gpu-operator
            helm:
              valuesObject: {gfd: {env: [{name: A, value: a}, {name: B, value: b}]}}
              parameters: [{name: "gfd.env[1].value", value: c}]
    """
    assert read(application).tree["gfd"]["env"] == [{"name": "A", "value": "a"}, {"name": "B", "value": "c"}]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gpu-operator:\n", []),
        ("gpu-operator: {enabled: false}", [("not-read", "warning", "gpu-operator.enabled", 1)]),
        ("config: {a:gpuOperator: {}, b:gpuOperator: {}}", [("unknown-field", "error", "config.b:gpuOperator", 1)]),
        ("gfd: {}\n\xa0\xa0enabled: false", [("ignored-key", "error", "\xa0\xa0enabled", 2)]),
    ],
)
def test_a_part_that_is_not_read_is_reported(read, text, expected):
    assert found(read(text)) == expected


def test_an_umbrella_passes_on_only_its_dependencys_key(read):
    reading = read("driver: {enabled: false}\nother: {a: 1}\ngpu-operator: {enabled: true, gfd: {enabled: false}}")
    assert reading.tree == {"version": "v26.7.0", "gfd": {"enabled": False}}
    assert found(reading) == [("ignored-key", "warning", "driver", 1)]


def test_the_model_takes_both_spellings_and_reports_every_mistake(read):
    reading = read("""
        kind: GpuOperator
        driver: {use_precompiled: true, version: 570.10, verison: x}
        device_plugin:
          enabled: 7
    """)
    assert reading.tree["driver"] == {"usePrecompiled": True, "version": "570.10"}
    assert set(found(reading)) == {
        ("invalid-value", "error", "device_plugin.enabled", 4),
        ("unknown-field", "error", "driver.verison", 2),
    }


def test_a_stack_files_secrets_are_unknown_and_never_shown(read):
    reading = read("""
        encryptionsalt: v1:abc
        config:
          kubernetes:context: prod
          infra:gpuOperator:
            namespace: {secure: "v1:ciphertext"}
            driver: {licensingConfig: {data: {gridd.conf: {secure: "v1:ciphertext"}}}}
    """)
    assert reading.secrets == {("namespace",), ("driver", "licensingConfig", "data", "gridd.conf")}
    assert found(reading) == []
    assert "ciphertext" not in repr((reading.findings, reading.resolve().values))


def test_forms_that_cannot_be_layered_are_refused(read):
    with pytest.raises(ConfigError, match="cannot be layered"):
        read("kind: GpuOperator", "driver: {enabled: false}")


def test_node_options_fill_what_the_pools_leave_out(read):
    text = "kind: GpuOperator\npools: [{name: a, os: rocky9.5}, {name: b}]"
    pools = read(text, pools=[{"name": "gpu", "os": "ubuntu24.04"}]).tree["pools"]
    assert pools == [{"name": "a", "os": "rocky9.5"}, {"name": "b", "os": "ubuntu24.04"}]


def test_kubectl_output_gives_the_same_policy_its_release_and_its_config_map(read):
    wanted = policy("v25.10.1", devicePlugin={"config": {"name": "sharing"}})
    live = merge(wanted, {"metadata": {"uid": "1", "labels": {"team": "ml"}}, "status": {"namespace": "gpus"}})
    config_map = {"kind": "ConfigMap", "metadata": {"name": "sharing"}, "data": {"any": "version: v1"}}
    reading = read(dump_yaml({"apiVersion": "v1", "kind": "List", "items": [live, config_map]}))
    config = reading.resolve()
    assert found(reading) == []
    assert (config.release.version, config["namespace"], config["defaults"]) == ("v25.10.1", "gpus", "controller")
    assert config["devicePlugin.config.data"] == {"any": "version: v1"}
    [ours] = (item for item in render.objects(config) if item["kind"] == "ClusterPolicy")
    assert ours["metadata"]["labels"]["team"] == "ml"
    assert ours["spec"] == merge(ours["spec"], wanted["spec"])


def summary(objects, options=None, **more):
    findings = read_objects(objects, options, **more).findings
    return [f"{f.rule} {f.severity} {f.file} {f.path}" for f in findings if f.severity != "info"]


NO_IMAGE = dict.fromkeys(("repository", "image", "version"))
HERE = "ClusterPolicy/cluster-policy"


@pytest.mark.parametrize(
    ("spec", "options", "expected"),
    [
        ({"daemonsets": None}, {}, f"missing-section error {HERE} spec.daemonsets"),
        ({"gfd": NO_IMAGE}, {"platform": "rke2"}, f"missing-image error {HERE} spec.gfd.image"),
        ({"gfd": NO_IMAGE}, {}, f"missing-image warning {HERE} spec.gfd.image"),
        ({"gfd": NO_IMAGE}, {"platform": "openshift"}, None),
        ({"gfd": {**NO_IMAGE, "image": UNKNOWN}}, {"platform": "rke2"}, None),
        ({"dcgm": NO_IMAGE}, {"platform": "rke2"}, None),
        ({"driver": {"version": 580.0}}, {}, f"unquoted-text error {HERE} spec.driver.version"),
        (
            {"driver": {"nvidiaDriverCRD": {"enabled": True}}},
            {},
            f"unknown-field error {HERE} spec.driver.nvidiaDriverCRD",
        ),
        ({"driver": {"secretEnvData": {"a": "b"}}}, {}, f"unknown-field error {HERE} spec.driver.secretEnvData"),
        ({"nfd": {"enabled": True}}, {}, f"unknown-field warning {HERE} spec.nfd"),
    ],
)
def test_mistakes_in_a_policy(spec, options, expected):
    assert summary([policy(**spec)], options) == ([expected] if expected else [])


def test_a_patch_has_no_false_errors_unless_it_is_applied_alone():
    patch = {**policy(), "spec": {"mig": {"strategy": "mixed"}}}
    assert summary([patch], patches=True) == []
    assert f"missing-section error {HERE} spec.driver" in summary([patch])
    assert read_objects([policy(), patch], patches=True).resolve()["mig.strategy"] == "mixed"


@pytest.mark.parametrize("kind", ["ClusterPolicy", "GPUCluster"])
def test_a_second_root_resource_is_an_error(kind):
    api = "nvidia.com/v1" if kind == "ClusterPolicy" else "nvidia.com/v1alpha1"
    second = merge(policy(), {"apiVersion": api, "kind": kind, "metadata": {"name": "other"}})
    assert summary([policy(), second]) == [f"one-root-resource error {kind}/other kind"]


def test_kyvernos_cluster_policy_is_not_ours():
    assert summary([policy(), {"apiVersion": "kyverno.io/v1", "kind": "ClusterPolicy", "spec": {"rules": []}}]) == []


def test_a_mistake_in_one_driver_leaves_the_others():
    objects = [driver("a", repoConfig={"configMapName": "x"}, env=7), driver("b", version="580"), driver("b")]
    assert summary(objects) == [
        "unknown-field error NVIDIADriver/a spec.repoConfig.configMapName",
        "invalid-value error NVIDIADriver/a spec.env",
        "one-root-resource error NVIDIADriver/b metadata.name",
    ]
    assert read_objects(objects).tree["nvidiaDrivers"][1] == {"name": "b", "inherit": False, "version": "580"}


def test_drivers_beside_values_join_the_charts_default_one(read):
    config = read("driver: {nvidiaDriverCRD: {enabled: true}}", dump_yaml(driver("mine"))).resolve()
    assert [each["name"] for each in config["nvidiaDrivers"]] == ["default", "mine"]


def test_null_in_a_patch_or_in_free_form_settings_is_kept(read):
    overrides = {"Deployment/gpu-operator": {"spec": {"replicas": None}}}
    assert read(dump_yaml({"kind": "GpuOperator", "overrides": overrides})).tree["overrides"] == overrides
    config = read("node-feature-discovery: {worker: {config: {sources: {pci: null}}}}").resolve()
    assert config["nfd.worker.config"] == {"sources": {}}


@pytest.mark.parametrize(
    ("text", "rule", "path"),
    [
        ("{apiVersion: nvidia.com/v1alpha1, kind: ClusterPolicy, spec: {gfd: {}}}", "invalid-value", "apiVersion"),
        ("{apiVersion: nvidia.com/v1, kind: NVIDIADriver, metadata: {name: a}}", "invalid-value", "apiVersion"),
        ("{kind: ClusterPolicy, spec: {gfd: {enabled: 'false'}}}", "quoted-value", "spec.gfd.enabled"),
        ("config: {'a:gpu_operator': {version: v26.3.3}}", "unknown-field", "config.a:gpu_operator"),
    ],
)
def test_what_would_be_refused_or_never_read_is_an_error(read, text, rule, path):
    assert [(f.rule, f.path) for f in read(text).findings if f.severity == "error"] == [(rule, path)]


def test_a_stacks_settings_may_be_json_in_a_string(read):
    assert read("""config: {'a:gpuOperator': '{"version": "v26.3.3"}'}""").release.version == "v26.3.3"


def test_argo_cds_chart_is_preferred_to_a_folder_of_its_name_and_its_files_can_be_given(read):
    application = """
        kind: Application
        spec:
          sources:
            - {path: apps/gpu-operator}
            - {chart: gpu-operator, targetRevision: v26.3.3, helm: {valueFiles: [$values/1.yaml, prod.yaml]}}
    """
    reading = read("{}", application)
    assert reading.release.version == "v26.3.3"
    assert [(f.rule, f.path) for f in reading.findings] == [("values-elsewhere", "spec.sources[1].helm.valueFiles[1]")]


def test_a_second_alias_of_the_chart_is_not_passed_over_quietly(read):
    [finding] = read("{eks-gpu-operator: {}, gke-gpu-operator: {}}").findings
    assert (finding.severity, finding.path) == ("warning", "gke-gpu-operator")


@pytest.mark.parametrize("sharing", ["{profiles: {3g.20gb: 2}}", "{mig: {profiles: {3g.20gb: 2}}}"])
def test_a_file_takes_the_same_shorthand_as_stack_configuration(tmp_path, sharing):
    file = tmp_path / "gpu.yaml"
    file.write_text(f"kind: GpuOperator\npools: [{{name: serve, sharing: {sharing}}}]")
    reading = read_files([file])
    assert reading.findings == []
    assert reading.tree["pools"] == [{"name": "serve", "sharing": {"mig": {"profiles": {"3g.20gb": 2}}}}]
