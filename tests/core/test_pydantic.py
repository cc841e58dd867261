"""The settings are ordinary pydantic classes, also inside a user's own."""

import jsonschema
import pydantic
import pytest

import pulumi_gpu_operator as gpu

TREE = {"driver": {"usePrecompiled": True, "env": [{"name": "A", "value": "b"}]}}


class Site(pydantic.BaseModel):
    operator: gpu.GpuOperatorArgs


def test_they_dump_and_load_at_any_depth():
    site = Site(operator=TREE)
    assert site.operator.driver.env == [gpu.EnvVar(name="A", value="b")]
    assert site.model_dump(by_alias=True, exclude_none=True) == {"operator": TREE}
    assert Site.model_validate_json(site.model_dump_json()) == site


def test_a_mistake_has_its_whole_location():
    with pytest.raises(pydantic.ValidationError) as refused:
        Site(operator={"driver": {"env": [{"name": "A", "valeu": "b"}]}})
    assert [error["loc"] for error in refused.value.errors()] == [("operator", "driver", "env", 0, "valeu")]


def test_their_json_schema_reaches_nested_fields():
    validator = jsonschema.Draft202012Validator(Site.model_json_schema())
    assert validator.is_valid({"operator": TREE})
    assert not validator.is_valid({"operator": {"driver": {"usePrecompiled": "perhaps"}}})
