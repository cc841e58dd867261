"""One standard for every cluster. Each is a context of your kubeconfig, and says only how it differs."""

import pulumi
import pulumi_kubernetes as k8s

import pulumi_gpu_operator as gpu

STABLE, NEXT = "v26.3.3", "v26.7.0"

STANDARD = gpu.GpuOperatorArgs(
    version=STABLE,
    dcgm_exporter=gpu.DcgmExporter(service_monitor=gpu.ServiceMonitor(enabled=True, interval="30s")),
    cluster=gpu.ClusterFacts(installed=gpu.Installed(prometheus_operator=True)),
)

CLUSTERS = {
    "staging": gpu.GpuOperatorArgs(
        version=NEXT,
        platform="rke2",
        pools=[gpu.Pool(name="shared", gpu="L4", nodes=2, os="ubuntu24.04", sharing=gpu.TimeSlicing(replicas=4))],
    ),
    "training": gpu.GpuOperatorArgs(
        platform="rke2",
        pools=[gpu.Pool(name="train", gpu="H100-80GB", nodes=64, os="ubuntu24.04", taints=["sku=gpu:NoSchedule"])],
    ),
    "serving": gpu.GpuOperatorArgs(
        platform="eks",
        pools=[gpu.Pool(name="serve", shape="g6.xlarge", nodes=12)],
        # Only the interval differs: the monitor stays on.
        dcgm_exporter=gpu.DcgmExporter(service_monitor=gpu.ServiceMonitor(interval="15s")),
    ),
}

operators: dict[str, gpu.GpuOperator] = {}
for name, own in CLUSTERS.items():
    # An operator is done only when its GPUs work, so a change that breaks staging reaches no other cluster.
    after = [operators["staging"]] if operators else []
    opts = pulumi.ResourceOptions(providers=[k8s.Provider(name, context=name)], depends_on=after)
    operators[name] = gpu.GpuOperator(name, gpu.merge(STANDARD, own), opts)

pulumi.export("versions", {name: operator.version for name, operator in operators.items()})
