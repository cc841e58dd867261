import sys
import traceback

import pulumi
import pytest

import pulumi_gpu_operator as gpu
from harness import mocks


def test_only_the_component_records_where_it_was_made():
    run = mocks.run(lambda: gpu.GpuOperator("gpu", {"verify": {}}).namespace)
    traced = [resource for resource in run.resources if resource.request.stackTrace.frames]
    assert len(run.resources) > 30
    assert [resource.type for resource in traced] == ["gpuop:index:GpuOperator"]
    assert traced[0].request.sourcePosition.uri.endswith("test_stack_traces.py")


def test_tracebacks_are_whole_again_after_a_child_has_failed():
    def fail_on_objects(args):
        if args.type_.startswith("kubernetes:"):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        mocks.run(lambda: gpu.GpuOperator("gpu", {}, pulumi.ResourceOptions(transformations=[fail_on_objects])))
    assert len(traceback.extract_stack()) > 1


def test_a_limit_of_the_users_own_is_kept(monkeypatch):
    monkeypatch.setattr(sys, "tracebacklimit", 70, raising=False)
    mocks.run(lambda: gpu.GpuOperator("gpu").namespace)
    assert sys.tracebacklimit == 70
