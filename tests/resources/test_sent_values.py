"""Values reach the engine as they were meant: no text is taken for a marker, and no null is sent."""

import pulumi
import pytest

import pulumi_gpu_operator as gpu
from harness import mocks
from pulumi_gpu_operator.core.tree import scalars_in


def pool_selecting(value):
    return {"pools": [{"name": "a", "gpu": "L4", "nodeSelector": {"tier": value}}]}


@pytest.mark.parametrize("word", ["UNKNOWN", "unknown", "secret", "None"])
def test_any_word_stays_in_the_outputs(word):
    def program():
        operator = gpu.GpuOperator("gpu", pool_selecting(word) | {"toolkit": {"version": f"v1-{word}"}})
        return operator.pools["a"]["nodeSelector"], operator.images

    selector, images = mocks.run(program).value
    assert selector["tier"] == word
    assert any(image.endswith(f"container-toolkit:v1-{word}") for image in images)


def test_a_secret_stays_secret_in_the_outputs_whatever_its_text():
    def program():
        operator = gpu.GpuOperator("gpu", {"toolkit": {"version": pulumi.Output.secret("secret")}})
        pulumi.CustomResource("test:index:User", "user", {"images": operator.images})

    assert mocks.run(program).one("User").secrets


@pytest.mark.parametrize("preview", [True, False])
def test_no_object_is_sent_with_a_null(preview):
    """From 4.30 the provider passes a null on. The server stores an annotation's as "", which differs for ever."""
    args = {"driver": {"useNvidiaDriverCRD": True}, "nvidiaDrivers": [{"name": "a"}], "nfd": {"nodeFeatureRules": True}}
    run = mocks.run(lambda: gpu.GpuOperator("gpu", args).outputs, preview=preview)
    objects = [resource for resource in run.resources if resource.type.startswith("kubernetes:")]
    assert run.one("NVIDIADriver") in objects
    assert [(each.name, path) for each in objects for path, value in scalars_in(each.inputs) if value is None] == []
