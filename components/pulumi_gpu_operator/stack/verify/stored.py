"""The tests' settings in the cluster, so that a rollout runs the same tests whoever carries it on."""

import json
from dataclasses import replace

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.kubernetes.objects import manifest
from pulumi_gpu_operator.core.tree import Tree, pick
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.pools import covers_cluster, selector_of
from pulumi_gpu_operator.gpu.render.labels import common_labels

SETTINGS_NAME = "gpuop-verify"
_OF_A_POOL = ("name", "gpu", "gpusPerNode", "taints", "labels", "sharing", "fabric", "workload")


def settings_object(config: Config) -> Tree:
    everywhere = {labels.GPU_PRESENT: "true"} if covers_cluster(config) else None
    pools = [
        {**pick(pool, _OF_A_POOL), "nodeSelector": everywhere or selector_of(pool)}
        for pool in config.values.get("pools", [])
    ]
    data = {"settings": when_resolved(json.dumps, {"verify": config.values["verify"], "pools": pools})}
    return manifest("v1", "ConfigMap", SETTINGS_NAME, common_labels(config), config.values["namespace"], data=data)


def with_stored_settings(config: Config, stored: Tree) -> Config:
    """Raises LookupError, TypeError or ValueError if that object is not one that we wrote."""
    settings = json.loads(stored["data"]["settings"])
    return replace(config, values={**config.values, "verify": settings["verify"], "pools": settings["pools"]})
