import pytest

import pulumi_gpu_operator as gpu
from pulumi_gpu_operator.core.model.fields import fields, models_in
from pulumi_gpu_operator.gpu.model.sections import SECTIONS
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve


def rendered(**settings):
    objects = render.objects(resolve(gpu.GpuOperatorArgs(**settings)))
    return {f"{item['kind']}/{item['metadata']['name']}": item for item in objects}


def policy(**settings):
    return rendered(**settings)["ClusterPolicy/cluster-policy"]["spec"]


@pytest.mark.parametrize("key", sorted(set(SECTIONS) - {"daemonsets", "draDriver", "psp"}))
def test_each_class_renders_its_own_section(key):
    assert SECTIONS[key]().section() == policy()[key]


def test_an_operand_renders_the_objects_that_its_section_names():
    driver = gpu.Driver(
        repo_config=gpu.RepoConfig(data={"ubi.repo": "[local]"}),
        cert_config=gpu.ConfigFiles(name="our-ca", data={"ca.crt": "PEM"}),
        licensing_config=gpu.LicensingConfig(data={"gridd.conf": "FeatureType=1"}),
        secret_env_data={"TOKEN": "t"},
    )
    section = driver.section()
    assert {(item["kind"], item["metadata"]["name"]) for item in driver.objects()} == {
        ("ConfigMap", section["repoConfig"]["configMapName"]),
        ("ConfigMap", "our-ca"),
        ("Secret", section["licensingConfig"]["secretName"]),
        ("Secret", section["secretEnv"]),
    }
    assert section == policy(driver=driver)["driver"]
    assert "FeatureType" not in str(section)


def test_a_licence_goes_in_a_config_map_where_the_release_reads_no_secret():
    driver = gpu.Driver(licensing_config=gpu.LicensingConfig(data={"gridd.conf": "FeatureType=1"}))
    (item,) = driver.objects(release="v25.3.4")
    assert item["kind"] == "ConfigMap"
    assert driver.section("v25.3.4")["licensingConfig"]["configMapName"] == item["metadata"]["name"]


def test_a_driver_keeps_its_content_names_when_the_content_changes():
    one, other = (gpu.Driver(kernel_module_config=gpu.ConfigFiles(data={"nvidia.conf": text})) for text in "ab")
    assert one.section() == other.section()


def test_unset_removes_a_default_and_an_empty_list_stays():
    unset = ["operator.resources.limits.cpu", "operator.annotations.openshift.io/scc", "mig.strategy"]
    objects = rendered(unset=unset, daemonsets=gpu.Daemonsets(tolerations=[]))
    pod = objects["Deployment/gpu-operator"]["spec"]["template"]
    assert pod["spec"]["containers"][0]["resources"]["limits"] == {"memory": "350Mi"}
    assert "annotations" not in pod["metadata"]
    spec = objects["ClusterPolicy/cluster-policy"]["spec"]
    assert (spec["mig"], spec["daemonsets"]["tolerations"]) == ({}, [])


def test_overrides_reach_what_the_model_lacks():
    container = {"name": "gpu-operator", "securityContext": {"runAsNonRoot": True}}
    objects = rendered(
        overrides={"Deployment/gpu-operator": {"spec": {"template": {"spec": {"containers": [container]}}}}}
    )
    (merged,) = objects["Deployment/gpu-operator"]["spec"]["template"]["spec"]["containers"]
    assert merged["securityContext"] == {"runAsNonRoot": True}
    assert merged["image"].startswith("nvcr.io/nvidia/gpu-operator:")


def test_an_override_of_the_policy_counts_as_a_setting():
    config = resolve(gpu.GpuOperatorArgs(overrides={"ClusterPolicy": {"spec": {"dcgm": {"enabled": True}}}}))
    assert config.deploys("dcgm")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"overrides": {"Deployment/gpu-operatr": {}}}, "Did you mean `Deployment/gpu-operator`"),
        ({"unset": ["driver.nothing"]}, "not the path of a setting"),
        ({"version": "v26.7.9"}, "gpuop release add"),
    ],
)
def test_what_names_nothing_is_refused(settings, message):
    with pytest.raises(gpu.ConfigError, match=message):
        rendered(**settings)


def test_a_gpu_cluster_takes_its_driver_from_an_nvidia_driver():
    objects = rendered(policy_kind="GPUCluster")
    assert set(objects["GPUCluster/gpu-cluster"]["spec"]) == {
        "draDriver",
        "dcgm",
        "dcgmExporter",
        "hostPaths",
        "daemonsets",
    }
    assert objects["NVIDIADriver/default"]["spec"]["default"] is True
    assert "ClusterPolicy/cluster-policy" not in objects


def test_every_field_is_described_and_every_class_exported():
    models = models_in(gpu.GpuOperatorArgs)
    assert [f"{m.__name__}.{key}" for m in models for key, field in fields(m).items() if not field.description] == []
    assert [model.__name__ for model in models if getattr(gpu, model.__name__, None) is not model] == []
