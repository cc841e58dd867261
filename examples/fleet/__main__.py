"""One cluster of the fleet: the one that the stack is named after. fleet.py runs it for all of them."""

from pathlib import Path

import pulumi
import pulumi_kubernetes as k8s
import yaml

import pulumi_gpu_operator as gpu

fleet = yaml.safe_load(Path("clusters.yaml").read_text())
context = pulumi.get_stack()
(own,) = (wave[context] for wave in fleet["waves"] if context in wave)

opts = pulumi.ResourceOptions(providers=[k8s.Provider("cluster", context=context)])
pulumi.export("gpuOperator", gpu.GpuOperator("gpu", gpu.merge(fleet["standard"], own), opts).outputs)
