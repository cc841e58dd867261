"""The package schema says what the components take and give."""

import jsonschema
import pulumi
import pytest

import pulumi_gpu_operator as gpu
from clouds.test_pools import MOCKS, TYPES, described
from harness import mocks
from pulumi_gpu_operator.core.model.fields import fields, models_in
from pulumi_gpu_operator.resources.declarations import args_of
from pulumi_gpu_operator.resources.package_schema import package_schema
from pulumi_gpu_operator.resources.plugin import Plugin

SCHEMA = package_schema("1.0.0")
STACK = "gpuop:index:GpuStack"
H100 = {"name": "train", "gpu": "H100-80GB", "os": "ubuntu24.04", "nodeSelector": {"team": "ml"}}
KARPENTER_POOL = {"name": "serve", "shape": "Standard_NC4as_T4_v3", "nodes": 2, "cloud": {"karpenter": {}}}
# Numbers reach the plugin as floats.
DESCRIPTIONS = {
    "no pools": {},
    "taints": {"pools": [H100 | {"taints": ["team=ml:NoSchedule", "gpu:NoExecute"]}]},
    "infiniband": {"pools": [H100 | {"fabric": {"type": "infiniband"}}]},
    "claims": {"policyKind": "GPUCluster", "pools": [H100]},
    "efa": described("eks", shape="p5.48xlarge", fabric={"type": "efa"}),
    "karpenter": {"platform": "aks", "pools": [KARPENTER_POOL]},
    "day two": {"pools": [H100 | {"gpusPerNode": 8.0}], "rollout": {"wave": 2.0}, "verify": {}, "alerts": {}},
    "add-ons": described("oke", settings={"okeAddons": {"clusterId": "cluster"}}),
}


def as_json_schema(kind):
    """A Pulumi type as a JSON Schema that allows no undeclared key."""
    if reference := kind.get("$ref"):
        return {} if reference.endswith("/Any") else as_json_schema(SCHEMA["types"][reference.removeprefix("#/types/")])
    if "properties" in kind:
        properties = {key: as_json_schema(inner) for key, inner in kind["properties"].items()}
        return {"type": "object", "properties": properties, "required": kind["required"], "additionalProperties": False}
    inner = {key: as_json_schema(kind[key]) for key in ("items", "additionalProperties") if key in kind}
    return {"type": kind["type"], **inner}


def as_sent(value):
    """Other languages do not tell a null from an absent key."""
    if isinstance(value, dict):
        return {key: as_sent(inner) for key, inner in value.items() if inner is not None}
    return value


def checked_outputs(token, settings):
    outputs = as_sent(mocks.run(lambda: Plugin().construct("gpu", token, settings).state, **MOCKS).value)
    jsonschema.validate(outputs, as_json_schema(SCHEMA["resources"][token]))
    return outputs


@pytest.mark.parametrize("description", DESCRIPTIONS.values(), ids=DESCRIPTIONS)
def test_real_outputs_have_the_declared_types(description):
    outputs = checked_outputs(STACK, description)
    for pool in description.get("pools", []):
        assert ("fabricResources" in outputs["pools"][pool["name"]]) == ("fabric" in pool)


def test_the_network_operator_is_served_although_its_settings_load_lazily():
    outputs = checked_outputs("gpuop:index:NetworkOperator", {"version": "v26.4.1", "ofedDriver": {}})
    assert outputs["version"] == "v26.4.1"


def test_each_class_of_settings_has_a_type_of_its_own():
    """Types are named after classes, so two products must not give one name to different settings."""
    components = [each for name in dir(gpu) if hasattr(each := getattr(gpu, name), "type_token")]
    assert {component.type_token for component in components} == SCHEMA["resources"].keys()
    roots = [args_of(component) for component in components]
    nested = models_in(*(model for root in roots for field in fields(root).values() for model in field.shape.models))
    names = [model.__name__.removesuffix("Args") for model in nested]
    assert [name for name in names if names.count(name) > 1] == []
    for name, model in zip(names, nested, strict=True):
        assert SCHEMA["types"][f"gpuop:settings:{name}"].get("properties", {}).keys() == fields(model).keys()


@pytest.mark.parametrize("where", list(TYPES))
def test_gpu_stack_makes_what_deploy_makes_and_names_its_place_as_an_alias(where):
    def under_a_parent(make):
        def program():
            site = pulumi.ComponentResource("test:index:Site", "site")
            made = make("gpu", described(where), pulumi.ResourceOptions(parent=site))
            return getattr(made, "node_pool_ids", None)

        return mocks.run(program, **MOCKS)

    deployed, stacked = under_a_parent(gpu.deploy), under_a_parent(gpu.GpuStack)
    wrapper = stacked.one(STACK)
    urns = {each.urn.replace(f"{STACK}$", "") for each in stacked.resources if each is not wrapper}
    assert urns == {each.urn for each in deployed.resources}
    children = [each for each in stacked.resources if each.parent == wrapper.urn]
    assert [[alias.spec.parentUrn for alias in each.request.aliases] for each in children] == [[wrapper.parent]] * 2
    assert stacked.value == {"my-gpus": "gpu-my-gpus-id"}
