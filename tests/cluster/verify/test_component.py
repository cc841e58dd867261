import pulumi

import pulumi_gpu_operator as gpu
from harness import mocks


def names(**settings):
    run = mocks.run(lambda: gpu.GpuOperator("gpu", settings))
    assert run.errors == []
    return {resource.name for resource in run.resources}


def test_the_features_take_outputs_and_add_resources_only_when_used():
    def later(value):
        return pulumi.Output.from_input(value)

    def program():
        pools = [{"name": "a", "gpusPerNode": 1}, {"name": "b", "gpusPerNode": 8, "nodeSelector": {"k": later("v")}}]
        settings = {
            "namespace": later("gpus"),
            "pools": pools,
            "rollout": {},
            "alerts": {"labels": {"release": later("kps")}},
            "verify": {"dcgm": {"version": later("4.6.0-1-ubuntu24.04")}, "nccl": {}},
        }
        gpu.GpuOperator("gpu", settings)

    run = mocks.run(program)
    assert run.errors == []
    added = {"gpu-alerts-rule", "gpu-verify", "gpu-verify-result", "gpu-rollout-tests"}
    assert added <= {resource.name for resource in run.resources}
    assert names(verify={"enabled": False}, alerts={"enabled": False}) == names() and not added & names()
