import json
from itertools import pairwise

import pulumi
import pulumi_kubernetes as k8s
import pytest

import pulumi_gpu_operator as gpu
from harness import mocks
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve

FILES = {"data": {"a.conf": "x"}}
EVERYTHING = {
    "mirror": {"registry": "mirror.example.com", "login": {"username": "me", "password": "hunter-two"}},
    "driver": {"repoConfig": FILES, "secretEnvData": {"KEY": "hunter-two"}},
    "nvidiaDrivers": [{"name": "a", "nodeSelector": {"pool": "a"}, "kernelModuleConfig": FILES}],
    "pools": [{"name": "a", "gpu": "L4", "nodeNames": ["node-1"]}],
    "nfd": {"nodeFeatureRules": True},
    "extraObjects": [
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "mine"}, "stringData": {"k": "hunter-two"}}
    ],
}


def install(args=None, opts=lambda: None, **options):
    return mocks.run(lambda: gpu.GpuOperator("gpu", args, opts()).outputs, **options)


def objects(run):
    return [resource for resource in run.resources if resource.type.startswith("kubernetes:")]


def waits_for(run, resource):
    direct = [other for other in run.resources if other.urn in resource.dependencies]
    return {urn for other in direct for urn in (other.urn, *waits_for(run, other))}


def test_every_rendered_object_is_registered_as_rendered():
    def bare(item):
        # Spelling out this default is the one change.
        item = json.loads(
            json.dumps(item, sort_keys=True).replace('"fieldRef": {"apiVersion": "v1", ', '"fieldRef": {')
        )
        return {key: value for key, value in item.items() if key != "metadata"} | {"name": item["metadata"]["name"]}

    sent = [bare(resource.inputs) for resource in objects(install())]
    rendered = [bare(item) for item in render.objects(resolve({}))]
    assert len(sent) == len(rendered)
    assert [item for item in rendered if item not in sent] == []


def test_objects_come_after_what_they_need():
    run = install(EVERYTHING)
    order = [
        run.one("Namespace"),
        run.one("Secret", "gpu-support-pull-secret"),
        run.one("ClusterRole", "gpu-operator-cluster-role"),
        run.one("ClusterRoleBinding", "gpu-operator-cluster-role-binding"),
        run.one("Deployment", "gpu-operator-deployment"),
        run.one("NVIDIADriver"),
        run.one("ClusterPolicy"),
        run.one("NodePatch"),
    ]
    for earlier, later in pairwise(order):
        assert earlier.urn in waits_for(run, later), (earlier.name, later.name)
    assert {patch.urn for patch in run.of_type("ConfigMapPatch")} <= waits_for(run, run.one("ClusterPolicy"))


def test_an_operand_parents_its_content():
    run = install({"driver": {"repoConfig": FILES}})
    assert run.one("ConfigMapPatch").parent == run.one("gpuop:index:Driver").urn
    assert run.one("ConfigMapPatch").inputs["data"] == FILES["data"]


def test_sensitive_values_are_secret_wherever_they_go():
    run = install(EVERYTHING)
    holders = []
    for resource in run.resources:
        for key, value in resource.inputs.items():
            if "hunter-two" in json.dumps(value):
                holders.append(resource.name)
                assert any(path[0] == key for path in resource.secrets), resource.urn
    assert sorted(holders) == ["gpu", "gpu-driver-driver-env", "gpu-extra-secret-mine", "gpu-support-pull-secret"]
    assert run.one("GpuOperator").secrets == {("secrets",)}


def test_the_callers_options_reach_every_object():
    def opts():
        def label(args):
            if args.type_.startswith("kubernetes:"):
                args.props["metadata"]["labels"]["team"] = "ml"

        parent = pulumi.ComponentResource("test:index:Site", "site")
        first, provider = pulumi.Stash("first", input=1), k8s.Provider("edge")
        return pulumi.ResourceOptions(
            parent=parent, provider=provider, depends_on=[first], protect=True, transformations=[label]
        )

    run = install(opts=opts)
    assert run.one("GpuOperator").parent == run.one("Site").urn
    assert run.one("Stash", "first").urn in run.one("GpuOperator").dependencies
    for resource in objects(run):
        assert resource.provider == run.one("pulumi:providers:kubernetes").urn
        assert resource.protect == (resource.inputs["kind"] != "ConfigMap")
        assert resource.inputs["metadata"]["labels"]["team"] == "ml"


def test_an_unknown_value_hides_only_its_own_leaf():
    def program():
        late = pulumi.Stash("late", input=1).id
        return gpu.GpuOperator("gpu", {"driver": {"repository": late}}).namespace

    run = mocks.run(program, preview=True)
    policy = run.one("ClusterPolicy")
    assert policy.inputs["spec"]["driver"]["repository"] == mocks.UNKNOWN
    assert policy.inputs["spec"]["toolkit"]["repository"].startswith("nvcr.io")
    assert run.one("Stash", "late").urn in policy.dependencies
    assert run.value == "gpu-operator"


def test_outputs_name_images_pools_and_the_runtime_class():
    pool = {"name": "a", "gpu": "L4", "os": "ubuntu24.04", "taints": ["sku=gpu:NoSchedule"]}
    known, bare = install({"pools": [pool]}).value, install().value
    assert [image for image in known["images"] if "/driver:" in image and image.endswith("-ubuntu24.04")]
    assert known["unresolvedImages"] == []
    assert known["pools"]["a"]["resourceName"] == "nvidia.com/gpu"
    assert "sku" in [toleration["key"] for toleration in known["pools"]["a"]["tolerations"]]
    assert [image for image in bare["unresolvedImages"] if image.endswith("-<os>")]
    assert (bare["runtimeClass"], bare["policyName"]) == ("nvidia", "cluster-policy")


def test_a_user_of_the_namespace_does_not_wait_for_gpus_but_a_workload_does():
    def program():
        operator = gpu.GpuOperator("gpu")
        pulumi.Stash("secret", input=operator.namespace)
        pulumi.Stash("workload", input=operator.runtime_class)

    run = mocks.run(program)
    assert run.one("Stash", "secret").dependencies == {run.one("Namespace").urn}
    assert run.one("Stash", "gpu-status").urn in run.one("Stash", "workload").dependencies


def test_a_secret_registry_makes_the_images_secret_and_a_secret_file_does_not():
    def secrecy(args):
        return mocks.run(lambda: gpu.GpuOperator("gpu", args()).images.is_secret()).value

    assert secrecy(lambda: {"toolkit": {"repository": pulumi.Output.secret("hidden.example.com")}})
    assert not secrecy(lambda: {"driver": {"secretEnvData": {"KEY": "value"}}})


@pytest.mark.parametrize(
    ("make", "phrase"),
    [
        (lambda: gpu.GpuOperator("gpu", {"drivr": {}}), "driver"),
        (lambda: gpu.GpuOperator("gpu", {"okeAddons": {}}), "OkeGpuAddons"),
        (lambda: gpu.GpuOperator("gpu", {"driver": {"usePrecompiled": True}}), "precompiled"),
        (lambda: gpu.GpuOperator("gpu", gpu.Driver()), "GpuOperatorArgs"),
        (lambda: gpu.NvidiaDriver("a", {"name": "a"}, operator=gpu.GpuOperator("gpu")), "useNvidiaDriverCRD"),
        (lambda: gpu.NvidiaDriver("a", {"name": "a", "usePrecompiled": True}), "precompiled"),
        (lambda: gpu.NodeFeatureDiscovery("nfd", {"release": "v1.0.0"}), "This library ships"),
    ],
)
def test_what_cannot_work_is_refused_without_a_traceback(make, phrase):
    with pytest.raises(ConfigError, match=phrase) as refusal:
        mocks.run(make)
    assert isinstance(refusal.value, pulumi.RunError)


def test_a_driver_that_comes_too_late_to_be_waited_for_and_guarded_is_refused():
    def program():
        operator = gpu.GpuOperator("gpu", {"driver": {"useNvidiaDriverCRD": True}, "nvidiaDrivers": []})
        pulumi.runtime.invoke("test:index:getImage", {})
        gpu.NvidiaDriver("a", {"name": "a"}, operator=operator)

    with pytest.raises(ConfigError, match="no blocking"):
        mocks.run(program, invokes={"test:index:getImage": {}})


def test_nfd_alone_brings_only_its_own_crds():
    run = mocks.run(lambda: gpu.NodeFeatureDiscovery("nfd").namespace)
    assert run.value == run.one("DaemonSet").inputs["metadata"]["namespace"] == "node-feature-discovery"
    assert all(name.startswith("NodeFeature") for name in run.one("Stash", "nfd-crds").inputs["input"].split()[:-1])
    assert run.of_type("ClusterPolicy") == []


def test_a_driver_beside_an_operator_takes_its_provider_and_mirror_and_does_not_wait_for_its_gpus():
    def program():
        args = {"mirror": {"registry": "m.example.com"}, "driver": {"useNvidiaDriverCRD": True}, "nvidiaDrivers": []}
        operator = gpu.GpuOperator("gpu", args, pulumi.ResourceOptions(providers=[k8s.Provider("edge")]))
        gpu.NvidiaDriver("a", {"name": "a", "repoConfig": FILES}, operator=operator)

    run = mocks.run(program)
    assert {resource.provider for resource in objects(run)} == {run.one("pulumi:providers:kubernetes").urn}
    assert run.one("NVIDIADriver").inputs["spec"]["repository"].startswith("m.example.com")
    assert run.one("NvidiaDriver").dependencies == {run.one("ClusterPolicy").urn}
