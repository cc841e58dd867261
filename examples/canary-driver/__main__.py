"""Tries a new driver on one node, and then brings it to the others without evicting a job.

    pulumi up                                            # every node on the proven driver
    pulumi config set driver 595.91.07 && pulumi up      # one canary, then a quarter of the nodes at a time
    gpuop rollout status                                 # from another terminal
    pulumi config rm driver && pulumi up                 # goes back

If the canary fails, no other node has been touched.
"""

import pulumi

import pulumi_gpu_operator as gpu

PROVEN = "580.126.20"

operator = gpu.GpuOperator(
    "gpu",
    gpu.GpuOperatorArgs(
        version="v26.7.0",
        driver=gpu.Driver(version=pulumi.Config().get("driver") or PROVEN),
        # With the number of GPUs declared, a node passes only when it advertises all of them again.
        pools=[gpu.Pool(name="train", gpu="H100-80GB", gpus_per_node=8, os="ubuntu24.04")],
        rollout=gpu.Rollout(wave="25%"),
        # Each node waits for its jobs. `gpuop rollout run` carries on if this is not long enough.
        wait=gpu.Wait(timeout_seconds=4 * 3600),
    ),
)

pulumi.export("state", operator.state)
