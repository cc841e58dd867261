"""Training over InfiniBand with no internet access. First: pulumi config set --secret registryPassword"""

import pulumi

import pulumi_gpu_operator as gpu

password = pulumi.Config().require_secret("registryPassword")

operator = gpu.GpuOperator(
    "gpu",
    gpu.GpuOperatorArgs(
        version="v26.7.0",
        platform="rke2",
        mirror=gpu.Mirror(
            registry="registry.example.com:5055/hpc",
            login=gpu.RegistryLogin(username="gpu-puller", password=password),
        ),
        # Precompiled drivers download no kernel packages. Their tags hold the nodes' kernel.
        driver=gpu.Driver(version="580", use_precompiled=True),
        network_operator=gpu.NetworkOperatorArgs(version="v26.4.1", ofed_driver=gpu.OfedDriver(force_precompiled=True)),
        pools=[
            gpu.Pool(
                name="train",
                gpu="H100-80GB",
                gpus_per_node=8,
                os="ubuntu24.04",
                kernel="6.8.0-60-generic",
                node_selector={"example.com/rack": "training"},
                taints=["team=ml:NoSchedule"],
                fabric=gpu.Fabric(type="infiniband"),
            )
        ],
    ),
)

pulumi.export("images", operator.images)
pulumi.export("train", operator.pools["train"])
