"""The packs, given the engine's messages."""

import base64
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.analyzer import UNKNOWN, Resource, analyze, secret
from pulumi_gpu_operator.core.tree import copied, merge, put, scalars_in
from pulumi_gpu_operator.gpu.releases import shipped_versions
from pulumi_gpu_operator.resources.configure import Settled
from pulumi_gpu_operator.resources.summary import summary_of
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve

PACKS = ("baseline", "production", "airgap")
PRECOMPILED = {"driver": {"usePrecompiled": True, "version": "580.65.06"}}
SKU = [{"key": "sku", "operator": "Exists"}, {"key": "nvidia.com/gpu", "operator": "Exists"}]
TOLERANT = {"daemonsets": {"tolerations": SKU}, "node-feature-discovery": {"worker": {"tolerations": SKU}}}
NAMES_IT = {"devicePlugin": {"config": {"name": "sharing", "default": "any"}}}
SLICED = (
    "version: v1\nsharing: {timeSlicing: {renameByDefault: true, resources: [{name: nvidia.com/gpu, replicas: 4}]}}"
)


def release(values=None, name="gpu", provider="default", **inputs):
    inputs = {"chart": "gpu-operator", "version": "v26.7.0", "namespace": "gpu-operator", "values": values, **inputs}
    return Resource("kubernetes:helm.sh/v3:Release", name, inputs, provider)


def from_manifest(item, name=None, **options):
    api = item["apiVersion"] if "/" in item["apiVersion"] else "core/v1"
    return Resource(f"kubernetes:{api}:{item['kind']}", name or item["metadata"]["name"], item, **options)


def thing(kind, name, api="v1", namespace="gpu-operator", labels=None, **body):
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    return from_manifest({"apiVersion": api, "kind": kind, "metadata": metadata, **body})


def policy(spec=None, name="policy", version="v26.7.0", **options):
    item = next(o for o in render.objects(resolve({"version": version})) if o["kind"] == "ClusterPolicy")
    return from_manifest(merge(item, {"metadata": {"name": name}, "spec": spec or {}}), **options)


def driver(name="a", **spec):
    spec = {"driverType": "gpu", "repository": "nvcr.io/nvidia", "image": "driver", "version": "580.65.06", **spec}
    return thing("NVIDIADriver", name, "nvidia.com/v1alpha1", None, spec=spec)


def job(resource="nvidia.com/gpu", **spec):
    pod = {"containers": [{"name": "a", "resources": {"limits": {resource: 1}}}], **spec}
    return thing("Job", "train", "batch/v1", "ml", spec={"template": {"spec": pod}})


def addon(name="NvidiaGpuOperator", cluster="ocid1.a", **arguments):
    pairs = [{"key": key, "value": value} for key, value in arguments.items()]
    inputs = {"addonName": name, "clusterId": cluster, "configurations": pairs}
    return Resource("oci:ContainerEngine/addon:Addon", f"{name}-{cluster}", inputs)


def eks_pool(name="nodes", shape="g6.xlarge", cluster=None, **inputs):
    taints = [{"key": "sku", "value": "gpu", "effect": "NO_SCHEDULE"}]
    inputs = {"clusterName": UNKNOWN if cluster else "a", "instanceTypes": [shape], "taints": taints, **inputs}
    return Resource("aws:eks/nodeGroup:NodeGroup", name, inputs, depends={"clusterName": cluster} if cluster else {})


def component(tree, summary=None):
    config = resolve(GpuOperatorArgs.from_tree(tree))
    parent = Resource("gpuop:index:GpuOperator", "ours", {"summary": summary or summary_of(Settled(config))})
    return [
        parent,
        *(from_manifest(o, f"{o['kind']}-{i}", parent=parent) for i, o in enumerate(render.objects(config))),
    ]


def blocked(*resources, **options):
    return sorted((v.rule, v.resource) for v in analyze(*resources, **options) if v.level == "mandatory")


def levels(rule, *resources, **options):
    return [violation.level for violation in analyze(*resources, **options) if violation.rule == rule]


@pytest.mark.parametrize("version", shipped_versions())
def test_defaults_pass(version):
    for stack in ([release(version=version)], [policy(version=version)], component({"version": version})):
        found = analyze(*stack)
        assert [v for v in found if v.level == "mandatory" or version in shipped_versions()[-2:]] == []


def test_an_error_is_reported_once_before_its_step_in_the_users_spelling():
    flux = {"chart": {"spec": {"chart": "gpu-operator", "version": "26.7.0"}}, "values": PRECOMPILED}
    for resource, path in (
        (release(PRECOMPILED), "values.driver.version"),
        (policy(PRECOMPILED), "spec.driver.version"),
        (thing("HelmRelease", "gpu", "helm.toolkit.fluxcd.io/v2", spec=flux), "spec.values.driver.version"),
    ):
        (found,) = (v for v in analyze(resource) if v.level == "mandatory")
        assert (found.rule, found.is_early) == ("precompiled-needs-branch", True)
        assert found.message.startswith(f"{path}: ")


def test_the_wrappers_are_read_with_the_objects_that_they_name():
    source = {"chart": "gpu-operator", "targetRevision": "{{version}}", "helm": {"valuesObject": PRECOMPILED}}
    elements = [{"name": "a", "version": "v26.7.0"}, {"name": "b", "version": "v26.3.3"}]
    template = {"metadata": {"name": "{{name}}"}, "spec": {"source": source}}
    spec = {"generators": [{"list": {"elements": elements}}], "template": template}
    assert set(blocked(thing("ApplicationSet", "set", "argoproj.io/v1alpha1", spec=spec))) == {
        ("precompiled-needs-branch", "set")
    }
    chart = thing("HelmChart", "gpu", "helm.cattle.io/v1", spec={"chart": "gpu-operator", "version": "v26.7.0"})
    config = thing("HelmChartConfig", "gpu", "helm.cattle.io/v1", spec={"valuesContent": json.dumps(PRECOMPILED)})
    assert blocked(chart) == []
    assert [rule for rule, _ in blocked(chart, config)] == ["precompiled-needs-branch"]


@pytest.mark.parametrize("key", ["values", "valuesFrom", "postRenderers", "chartRef"])
def test_a_wrappers_unknown_part_is_a_warning(key):
    spec = {"chart": {"spec": {"chart": "gpu-operator", "version": UNKNOWN}}, key: UNKNOWN}
    found = analyze(thing("HelmRelease", "gpu", "helm.toolkit.fluxcd.io/v2", spec=spec))
    assert "unknown-value" in {v.rule for v in found} and {v.level for v in found} == {"advisory"}


def test_other_charts_and_policies_are_left_alone():
    kyverno = thing("ClusterPolicy", "a", "kyverno.io/v1", spec={"rules": []})
    amd = release(PRECOMPILED, "amd", chart="gpu-operator-charts")
    assert analyze(release(PRECOMPILED, chart="nginx"), amd, kyverno, addon("CoreDNS"), job(), eks_pool()) == []
    assert analyze(policy(), kyverno) == []


def test_a_raw_policys_release_is_the_packs_or_else_its_validators():
    nri = policy({"cdi": {"nriPluginEnabled": True}}, version="v25.10.1")
    assert levels("field-newer-than-release", nri)
    assert not levels("field-newer-than-release", nri, config={"settings": {"version": "v26.7.0"}})
    pinned = release({"cdi": {"nriPluginEnabled": True}})
    assert not levels("field-newer-than-release", pinned, config={"settings": {"version": "v25.10.1"}})


def test_a_charts_policy_goes_by_the_charts_release():
    child = policy({"validator": {"version": "v24.6.2"}}, parent=Resource("kubernetes:helm.sh/v4:Chart", "chart", {}))
    assert not levels("field-newer-than-release", child, config={"settings": {"version": "v25.10.1"}})
    assert levels("field-newer-than-release", policy({"validator": {"version": "v24.6.2"}}))


def test_a_driver_is_judged_with_its_operator_or_alone():
    bad, enabling = driver(usePrecompiled=True), {"driver": {"useNvidiaDriverCRD": True}}
    ours = component({**enabling, "nvidiaDrivers": []})
    for others in ([], [policy(enabling)], ours):
        assert blocked(*others, bad) == blocked(bad, *others) == [("precompiled-needs-branch", "a")]
        assert blocked(*others, driver()) == []
    assert [rule for rule, _ in blocked(policy(), driver())] == ["nvidia-drivers-not-enabled"]


def test_a_patch_is_laid_over_its_object():
    patch = thing("ClusterPolicyPatch", "policy", "nvidia.com/v1", None, spec=PRECOMPILED)
    assert blocked(patch) == blocked(policy(), patch) == [("precompiled-needs-branch", "policy")]


def test_oracles_toleration_example_gets_its_corrected_form():
    example = '[{"key":"tolerationKey", "value":"tolerationValue", "effect":"noSchedule", "operator":"exists"}]'
    (found,) = (v for v in analyze(addon("NvidiaGpuPlugin", tolerations=example)) if v.level == "mandatory")
    assert found.is_early
    assert '"NoSchedule"' in found.message


def test_addons_of_one_cluster_are_judged_together():
    operator, plugin = addon(disableNvidiaGpuPlugin="true"), "NvidiaGpuPlugin"
    assert analyze(operator, addon("NodeFeatureDiscovery")) == []
    assert levels("addon-one-device-plugin", operator, addon(plugin)) == ["mandatory"]
    assert blocked(operator, addon(plugin, "ocid1.b")) == []


USER_DATA = base64.b64encode(b"bash init.sh --kubelet-extra-args '--register-with-taints=sku=gpu:NoSchedule'").decode()
TAINT = {"key": "sku", "value": "gpu", "effect": "NO_SCHEDULE"}
G6_FAMILY = {"key": "karpenter.k8s.aws/instance-family", "operator": "In", "values": ["g6"]}
POOLS = {
    "kubernetes:karpenter.sh/v1:NodePool": {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": "nodes"},
        "spec": {"template": {"spec": {"requirements": [G6_FAMILY], "taints": [TAINT | {"effect": "NoSchedule"}]}}},
    },
    "oci:ContainerEngine/nodePool:NodePool": {"nodeShape": "VM.GPU.A10.1", "nodeMetadata": {"user_data": USER_DATA}},
    "azure-native:containerservice/v20240901:AgentPool": {
        "vmSize": "Standard_NV12s_v3",
        "nodeTaints": ["sku=gpu:NoSchedule"],
    },
    "aws:eks/nodeGroup:NodeGroup": {"amiType": "AL2023_x86_64_NVIDIA", "taints": [TAINT]},
    "gcp:container/nodePool:NodePool": {
        "nodeConfig": {
            "machineType": "n1-standard-8",
            "guestAccelerators": [{"type": "nvidia-tesla-t4", "count": 1}],
            "taints": [TAINT],
        }
    },
    "azure-native:containerservice:AgentPool": {"vmSize": "Standard_NC6s_v3", "nodeTaints": ["sku=gpu:NoSchedule"]},
    "azure:containerservice/kubernetesClusterNodePool:KubernetesClusterNodePool": {
        "vmSize": "Standard_NC24ads_A100_v4",
        "nodeTaints": ["sku=gpu:NoSchedule"],
    },
}


@pytest.mark.parametrize("token", POOLS)
def test_taints_of_each_clouds_pools(token):
    pool = Resource(token, "Nodes_1", POOLS[token])
    assert blocked(release(), pool) == [("nfd-misses-taint", "gpu"), ("operands-miss-taint", "gpu")]
    assert analyze(release(TOLERANT), pool) == []


@pytest.mark.parametrize("shape", ["m7i.large", "g4ad.xlarge"])
def test_pools_without_nvidia_gpus_do_not_count(shape):
    assert analyze(release(), eks_pool(shape=shape)) == []


def test_a_pool_counts_only_for_the_provider_made_from_its_cluster():
    clusters = {name: Resource("aws:eks/cluster:Cluster", name, {}) for name in ("east", "west")}
    providers = [
        Resource("pulumi:providers:kubernetes", name, {"kubeconfig": UNKNOWN}, depends={"kubeconfig": cluster})
        for name, cluster in clusters.items()
    ]
    stack = [*clusters.values(), *providers, eks_pool(cluster=clusters["west"])]
    assert blocked(*stack, release(provider="east")) == []
    both = [release(name=name, provider=name) for name in clusters]
    assert {resource for _, resource in blocked(*stack, *both)} == {"west"}


def test_a_pool_counts_for_the_provider_that_names_its_cluster():
    contexts = {"one": "arn:aws:eks:us-east-1:1:cluster/a", "two": "arn:aws:eks:us-east-1:1:cluster/b"}
    providers = [Resource("pulumi:providers:kubernetes", name, {"context": text}) for name, text in contexts.items()]
    both = [release(name=name, provider=name) for name in contexts]
    assert {resource for _, resource in blocked(*providers, *both, eks_pool())} == {"one"}


def test_two_root_resources():
    assert blocked(policy(), policy(name="b")) == [("one-root-resource", "b"), ("one-root-resource", "policy")]
    assert [(v.resource, v.is_early) for v in analyze(release(), policy())] == [("policy", True), ("gpu", False)]
    assert ("one-root-resource", "policy") in blocked(*component({}), policy())
    assert blocked(policy(), policy(name="second", provider="other")) == []
    assert blocked(release({"clusterPolicy": {"deployCR": False}}), policy()) == []


def test_two_nfds():
    nfd = release(name="nfd", chart="node-feature-discovery")
    network = release(name="network", chart="oci://example.com/network-operator")
    assert blocked(release(), nfd) == blocked(release(), network) == [("duplicate-nfd", "gpu")]
    assert blocked(*component({}), nfd) == [("duplicate-nfd", "ours")]
    assert [rule for rule, _ in blocked(policy(), nfd, network)] == ["duplicate-nfd"]
    assert blocked(policy(), nfd) == blocked(release({"nfd": {"enabled": False}}), nfd) == []
    assert blocked(release(), release({"nfd": {"enabled": False}}, "network", chart="network-operator")) == []
    assert blocked(release(), release(name="nfd", chart="node-feature-discovery", provider="other")) == []


def test_two_device_plugins():
    pod = {"containers": [{"image": "nvcr.io/nvidia/k8s-device-plugin:v0.17.0"}]}
    daemon = thing("DaemonSet", "plugin", "apps/v1", spec={"template": {"spec": pod}})
    for other in (daemon, release(name="plugin", chart="nvidia-device-plugin")):
        assert blocked(release(), other) == [("duplicate-device-plugin", "gpu")]
        assert blocked(release({"devicePlugin": {"enabled": False}}), other) == []


@pytest.mark.parametrize("install", [[release(NAMES_IT)], component(NAMES_IT)], ids=["helm", "component"])
def test_config_maps(install):
    good = thing("ConfigMap", "sharing", data={"any": SLICED})
    assert blocked(*install, good) == []
    assert levels("missing-config-map", *install, thing("Namespace", "gpu-operator")) == ["mandatory"]
    assert levels("missing-config-map", *install, thing("ConfigMap", "sharing", namespace="ml")) == ["mandatory"]
    assert levels("plugin-config-missing", *install, thing("ConfigMap", "sharing", data={"a": SLICED})) == ["mandatory"]
    broken = thing("ConfigMap", "sharing", data={"any": SLICED.replace("4", "many")})
    assert blocked(*install, broken) == [("plugin-config-invalid", "sharing")]
    assert (
        blocked(*install, thing("ConfigMap", "sharing"), thing("ConfigMapPatch", "sharing", data=good.inputs["data"]))
        == []
    )
    assert blocked(*install, good, eks_pool(taints=[]), job()) == [("gpu-resource-not-advertised", "train")]
    assert blocked(*install, good, eks_pool(taints=[]), job("nvidia.com/gpu.shared")) == []


def test_a_config_map_may_come_from_another_stack():
    assert levels("missing-config-map", release(NAMES_IT)) == ["advisory"]


def test_pod_security_of_the_operators_namespace():
    labels = {"pod-security.kubernetes.io/enforce": "baseline"}
    assert blocked(release(), thing("Namespace", "gpu-operator", labels=labels)) == [
        ("namespace-not-privileged", "gpu")
    ]
    assert blocked(release(), thing("Namespace", "ml", labels=labels)) == []


def test_a_later_resource_can_supply_what_an_earlier_one_needs():
    facts = {"settings": {"platform": "gke", "cluster": {"installed": {"nfd": False}}}}
    needy, later = release({"nfd": {"enabled": False}}), release(name="nfd", chart="node-feature-discovery")
    needs = {"nfd-missing", "gke-needs-quota"}
    assert needs <= {v.rule for v in analyze(needy, config=facts)}
    assert not needs & {
        v.rule
        for v in analyze(
            needy, later, thing("ResourceQuota", "critical", spec={"scopes": ["PriorityClass"]}), config=facts
        )
    }


def test_a_components_pools_count_and_its_warnings_are_not_repeated():
    pool = {"name": "a", "gpu": "A100-40GB", "sharing": {"mig": {"profiles": {"3g.20gb": 1, "1g.5gb": 2}}}}
    ours = component({"pools": [pool]})
    assert analyze(*ours, job("nvidia.com/mig-1g.5gb")) == []
    assert blocked(*ours, job()) == [("gpu-resource-not-advertised", "train")]
    warned = component({"daemonsets": {"tolerations": SKU[:1]}})
    assert analyze(*warned) == []
    assert levels("gpu-toleration-replaced", *warned, config={"gpu-toleration-replaced": "mandatory"}) == ["mandatory"]


def test_a_components_own_waiver_does_not_bind_the_pack():
    waiver = {"checks": {"waivers": [{"rule": "precompiled-needs-branch", "reason": "I know best."}]}}
    assert blocked(*component({**PRECOMPILED, **waiver})) == [("precompiled-needs-branch", "ours")]


def test_a_component_with_an_unknown_summary_is_judged_by_its_objects():
    assert analyze(*component({}, UNKNOWN)) == []
    assert [rule for rule, _ in blocked(*component(PRECOMPILED, UNKNOWN))] == ["precompiled-needs-branch"]


def test_levels():
    bad, warned = release(PRECOMPILED), release({"daemonsets": {"tolerations": SKU[:1]}})
    rule = "precompiled-needs-branch"
    assert levels(rule, bad, config={rule: "advisory"}) == levels(rule, bad, config={"all": "advisory"}) == ["advisory"]
    assert levels(rule, bad, config={"all": "disabled", rule: "mandatory"}) == ["mandatory"]
    assert levels(rule, bad, config={rule: "disabled"}) == []
    assert levels(rule, bad, config={"settings": {"severities": {rule: "warning"}}}) == ["advisory"]
    assert levels("gpu-toleration-replaced", warned) == ["advisory"]
    assert blocked(warned, config={"gpu-toleration-replaced": "mandatory"}) == [("gpu-toleration-replaced", "gpu")]
    assert blocked(release(NAMES_IT), thing("Namespace", "gpu-operator"), config={"all": "advisory"}) == []
    assert levels("undeclared-fact", release(), config={"undeclared-fact": "advisory"}) == ["advisory"]


def test_waivers_are_as_narrow_as_they_say():
    stack = [release(PRECOMPILED, name, name) for name in ("east", "west")]

    def left(**scope):
        waiver = {"rule": "precompiled-needs-branch", "reason": "Our own image has this tag.", **scope}
        return [name for _, name in blocked(*stack, config={"settings": {"waivers": [waiver]}})]

    assert left() == left(path="driver") == left(path="values.driver.version") == []
    assert left(resource="east") == left(resource=stack[0].urn) == ["west"]
    assert left(path="toolkit") == ["east", "west"]


def test_facts_by_cluster():
    providers = [Resource("pulumi:providers:kubernetes", name, {}) for name in ("east", "west")]
    stack = [*providers, *(release(name=name, provider=name) for name in ("east", "west"))]
    facts = {"pools": [{"name": "a", "nodes": 3, "taints": ["sku=gpu:NoSchedule"]}]}
    assert {name for _, name in blocked(*stack, config={"settings": facts})} == {"east", "west"}
    assert {name for _, name in blocked(*stack, config={"settings": {"clusters": {"west": facts}}})} == {"west"}


def test_thresholds_and_the_other_packs():
    large = {"pools": [{"name": "a", "nodes": 50}]}
    assert not levels("operator-undersized", release(), pack="production", config={"settings": large})
    large["thresholds"] = {"largeClusterNodes": 50}
    assert levels("operator-undersized", release(), pack="production", config={"settings": large})
    assert levels("image-on-public-registry", release(), pack="airgap")
    assert not levels("precompiled-needs-branch", release(PRECOMPILED), pack="production")


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"settings": {"waivers": [{"rule": "host-pid"}]}}, "settings.waivers[0].reason"),
        ({"settings": {"waivers": [{"rule": "host-pid", "reason": " "}]}}, "settings.waivers[0].reason"),
        ({"settings": {"waivers": [{"rule": "host-pud", "reason": "Needed."}]}}, "`host-pid`"),
        ({"settings": {"platfrom": "oke"}}, "platform"),
        ({"settings": {"version": "v1.2.3"}}, "v26.7.0"),
        ({"duplicate-nfd": {"platform": "oke"}}, "under `settings`"),
    ],
)
def test_bad_configuration_blocks_from_the_first_resource(config, words):
    (found,) = analyze(thing("Namespace", "a"), release(), config=config)
    assert (found.rule, found.level, found.is_early) == ("settings", "mandatory", True)
    assert words in found.message


def test_an_unknown_value_hides_no_other_error_and_is_named():
    found = analyze(release(merge(PRECOMPILED, {"toolkit": {"version": UNKNOWN}, "daemonsets": UNKNOWN})))
    assert [v.rule for v in found if v.level == "mandatory"] == ["precompiled-needs-branch"]
    for stack, rule in (
        ([release(merge(PRECOMPILED, {"driver": {"version": UNKNOWN}}))], "precompiled-needs-branch"),
        ([release(UNKNOWN)], "precompiled-needs-branch"),
        ([release(version=UNKNOWN)], "`version`"),
        ([release(valueYamlFiles=[{"path": "values.yaml"}])], "`valueYamlFiles`"),
        ([release(), eks_pool(taints=UNKNOWN)], "operands-miss-taint"),
        ([release(), eks_pool(shape=UNKNOWN)], "operands-miss-taint"),
        ([release(NAMES_IT), thing("ConfigMap", "sharing", data=UNKNOWN)], "plugin-config-invalid"),
    ):
        (note,) = analyze(*stack)
        assert (note.rule, note.level) == ("not-known-yet", "advisory")
        assert rule in note.message
        assert blocked(*stack, config={"not-known-yet": "mandatory"})


def test_what_the_provider_drops_from_a_preview_raises_no_false_alarm():
    source = thing("ConfigMap", "source")

    def found(values, preview=True, depends=True):
        gpu = release(values)
        gpu.depends = {"values": source} if depends else {}
        return [(v.rule, v.level) for v in analyze(source, gpu, preview=preview) if v.rule in (rule, "not-known-yet")]

    for rule, lacking in (
        ("precompiled-needs-branch", {"driver": {"usePrecompiled": True}}),
        ("invalid-toleration", {"daemonsets": {"tolerations": [{"effect": "NoSchedule"}]}}),
    ):
        assert found(lacking) == [("not-known-yet", "advisory")]
        assert found(lacking, preview=False) == found(lacking, depends=False) == [(rule, "mandatory")]
    # No value that the provider dropped could mend this one.
    rule = "variable-invalid"
    assert found({"toolkit": {"env": [{"name": "A=B", "value": "c"}]}}) == [(rule, "mandatory")]
    assert found(TOLERANT) == []


STACKS = [
    [
        release(merge(NAMES_IT, TOLERANT)),
        thing("ConfigMap", "sharing", data={"any": SLICED}),
        thing("Namespace", "gpu-operator", labels={"a": "b"}),
        eks_pool(labels={"team": "ml"}),
        job("nvidia.com/gpu.shared", tolerations=SKU, nodeSelector={"team": "ml"}, runtimeClassName="nvidia"),
    ],
    [policy({"driver": {"useNvidiaDriverCRD": True}}), driver(nodeSelector={"a": "b"}), eks_pool(taints=[])],
    [
        addon(disableNvidiaGpuPlugin="true"),
        addon("NodeFeatureDiscovery"),
        Resource(next(iter(POOLS)), "a", {"clusterId": "ocid1.a", "nodeShape": "VM.GPU.A10.1"}),
    ],
]


def places(stack):
    return sorted(
        {
            (index, path[:length])
            for index, resource in enumerate(stack)
            for path, _ in scalars_in(resource.inputs)
            for length in range(1, len(path) + 1)
            if path[0] not in ("kind", "apiVersion")
        },
        key=str,
    )


def changed(stack, index, path, value):
    inputs = copied(stack[index].inputs)
    put(inputs, path, value)
    return [Resource(r.type, r.name, inputs) if i == index else r for i, r in enumerate(stack)]


somewhere = st.sampled_from(STACKS).flatmap(lambda stack: st.tuples(st.just(stack), st.sampled_from(places(stack))))


@given(somewhere)
def test_an_unknown_anywhere_in_a_good_stack_blocks_nothing(choice):
    stack, (index, path) = choice
    assert blocked(*changed(stack, index, path, UNKNOWN)) == []


@given(somewhere, st.sampled_from([None, 1, 1.5, True, "", "x", [], ["x"], {}, {"x": "y"}]), st.sampled_from(PACKS))
def test_no_value_makes_a_check_fail(choice, value, pack):
    stack, (index, path) = choice
    assert [v for v in analyze(*changed(stack, index, path, value), pack=pack) if "check failed" in v.message] == []


@given(somewhere, st.sampled_from(["hunter2", {"hunter2": "hunter2"}, ["hunter2"]]), st.sampled_from(PACKS))
def test_no_secret_appears_in_a_finding(choice, value, pack):
    stack, (index, path) = choice
    everything = {"undeclared-fact": "advisory"}
    assert "hunter2" not in json.dumps(
        analyze(*changed(stack, index, path, secret(value)), pack=pack, config=everything)
    )


def test_a_secret_is_judged_all_the_same():
    for values in (secret(PRECOMPILED), merge(PRECOMPILED, {"driver": {"version": secret("580.65.06")}})):
        (found,) = (v for v in analyze(release(values)) if v.level == "mandatory")
        assert found.rule == "precompiled-needs-branch"
        assert found.message.startswith("values.driver.version: ")
        assert "580.65" not in found.message
    pool = eks_pool(taints=secret([{"key": "hunter2", "effect": "NO_SCHEDULE"}]))
    assert blocked(release(), pool)
    assert "hunter2" not in json.dumps(analyze(release(), pool))


def test_the_manuals_configuration_is_valid():
    page = (Path(__file__).parents[2] / "docs" / "policies.md").read_text()
    config = json.loads(page.partition("```json")[2].partition("```")[0])
    assert ("operands-miss-taint", "gpu") in blocked(
        release(provider="east"), Resource("pulumi:providers:kubernetes", "east", {}), config=config
    )


def test_a_config_map_among_the_charts_extra_objects_is_there():
    extra = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "sharing"}, "data": {"any": SLICED}}
    namespace = thing("Namespace", "gpu-operator", namespace=None)
    assert blocked(release(NAMES_IT), namespace) == [("missing-config-map", "gpu")]
    assert analyze(release({**NAMES_IT, "extraObjects": [extra]}), namespace) == []


def test_the_device_plugins_chart_is_no_second_plugin_with_its_plugin_off():
    values = {"devicePlugin": {"enabled": False}, "gfd": {"enabled": True}, "nfd": {"enabled": False}}
    assert analyze(release(), release(values, "labels", chart="nvidia-device-plugin")) == []


@pytest.mark.parametrize(
    "pool",
    [
        eks_pool(taints=[], amiType="BOTTLEROCKET_x86_64_NVIDIA"),
        Resource(
            "gcp:container/nodePool:NodePool",
            "a",
            {"nodeConfig": {"machineType": "g2-standard-4", "imageType": "cos_containerd"}},
        ),
        eks_pool(taints=[], amiType="AL2023_x86_64_STANDARD"),
    ],
)
def test_a_node_pools_image_tells_its_os(pool):
    assert blocked(release(), pool) == [("no-driver-image-for-os", "gpu")]
    assert blocked(release({"driver": {"enabled": False}}), pool) == []


@pytest.mark.parametrize(("spec", "expected"), [({}, ["advisory"]), ({"scopeSelector": {"matchExpressions": []}}, [])])
def test_gke_needs_a_quota_with_a_scope(spec, expected):
    quota = thing("ResourceQuota", "pods", spec={"hard": {"pods": 100}, **spec})
    assert levels("gke-needs-quota", release(), quota, config={"settings": {"platform": "gke-ubuntu"}}) == expected


NIC_DRIVER = {"image": "doca-driver", "repository": "nvcr.io/nvidia/mellanox", "version": "doca3.4.1-26.04-1.1.0.0-1"}
NO_NFD = {"nfd": {"enabled": False}}


def network_release(values=NO_NFD, version="26.4.1"):
    return release(values, "nics", chart="network-operator", version=version, namespace="nvidia-network-operator")


def nic_policy(name="nic-cluster-policy", **spec):
    return thing("NicClusterPolicy", name, "mellanox.com/v1alpha1", None, spec=spec)


def test_the_network_operators_chart_and_manifests_are_judged():
    good = nic_policy(ofedDriver=NIC_DRIVER)
    assert analyze(release(), network_release(), good) == analyze(good) == analyze(network_release({})) == []
    assert blocked(network_release({"ofedDriver": {"deploy": True}})) == [("ignored-key", "nics")]
    unknown = network_release(version="24.7.0")
    assert levels("unknown-release", unknown) == ["advisory"]
    assert blocked(unknown, release(PRECOMPILED)) == [("precompiled-needs-branch", "gpu")]
    assert blocked(nic_policy("mine")) == [("nic-policy-name", "mine")]
    (found,) = analyze(network_release(), nic_policy(ofedDriver=NIC_DRIVER | {"version": "latest"}))
    assert (found.rule, found.is_early) == ("nic-driver-version", True)
    assert found.message.startswith("spec.ofedDriver.version: ")
    assert blocked(network_release(UNKNOWN), nic_policy(ofedDriver=NIC_DRIVER | {"version": UNKNOWN})) == []


def test_the_network_operator_is_judged_with_the_rest_of_the_stack():
    good, on_host = nic_policy(ofedDriver=NIC_DRIVER), {"driver": {"rdma": {"enabled": True, "useHostMofed": True}}}
    assert blocked(release(on_host), good) == [("rdma-needs-mofed", "gpu")]
    assert blocked(release({"driver": {"rdma": {"enabled": True}}}), nic_policy()) == [("rdma-needs-mofed", "gpu")]
    assert {rule for rule, _ in blocked(release(), network_release({}))} == {"duplicate-nfd"}
    assert blocked(good, eks_pool()) == [("nic-taint-not-tolerated", "nic-cluster-policy")]
    names_files = nic_policy(ofedDriver=NIC_DRIVER | {"repoConfig": {"name": "repos"}})
    files = thing("ConfigMap", "repos", namespace="nvidia-network-operator", data={"a.list": "deb"})
    assert levels("nic-config-map-missing", network_release(), names_files) == ["advisory"]
    assert analyze(network_release(), names_files, files) == []


def test_a_component_answers_for_its_network_operator():
    fabric = {"pools": [{"name": "a", "fabric": {"type": "infiniband"}}]}
    assert analyze(*component(fabric)) == []
    wrong = {**fabric, "networkOperator": {"ofedDriver": {"version": "latest"}}}
    assert blocked(*component(wrong)) == [("nic-driver-version", "ours")]
