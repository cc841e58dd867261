"""Configurations made from a seed."""

from pathlib import Path
from random import Random
from typing import Any

import yaml

from pulumi_gpu_operator.core.yaml_text import dump_yaml

DRIVERS = ("570.195.03", "580.105.08", "580.126.20")
SYSTEMS = ("ubuntu22.04", "ubuntu24.04")
MIG = {"A100-40GB": {"3g.20gb": 2}, "A100-80GB": {"1g.10gb": 7}, "H100-80GB": {"2g.20gb": 3}}
GPUS = (*MIG, "L4", "L40S", "T4")


def written(path: Path, tree: dict[str, Any]) -> Path:
    path.write_text(dump_yaml(tree))
    return path


def helm_values(random: Random, size: int = 2) -> dict[str, Any]:
    """A team's values file, with `size` items in each list."""

    def env() -> dict[str, Any]:
        return {"env": [{"name": f"SETTING_{i}", "value": str(random.randrange(1000))} for i in range(size)]}

    def slicing() -> str:
        resources = [{"name": "nvidia.com/gpu", "replicas": random.randint(2, 16)}]
        return yaml.safe_dump({"version": "v1", "sharing": {"timeSlicing": {"resources": resources}}})

    taints = ["nvidia.com/gpu", *(f"example.com/team-{random.randrange(10**6)}" for _ in range(size))]
    tolerations = [{"key": key, "operator": "Exists", "effect": "NoSchedule"} for key in taints]
    files = {f"shared-{i}": slicing() for i in range(size)}
    sections = {
        "driver": {"version": random.choice(DRIVERS), "upgradePolicy": {"maxParallelUpgrades": random.randint(1, 4)}},
        "toolkit": env(),
        "validator": env(),
        "daemonsets": {"tolerations": tolerations, "labels": {f"label-{i}": "yes" for i in range(size)}},
        "devicePlugin": {"config": {"create": True, "name": "sharing", "default": "shared-0", "data": files}},
        "dcgmExporter": {"serviceMonitor": {"enabled": True, "interval": f"{random.randint(10, 60)}s"}, **env()},
        "mig": {"strategy": random.choice(["single", "mixed"])},
        "operator": {"resources": {"limits": {"memory": f"{random.randint(400, 2000)}Mi"}}},
        "node-feature-discovery": {"worker": {"tolerations": [dict(item) for item in tolerations]}},
    }
    return dict(random.sample(sorted(sections.items()), min(len(sections), random.randint(2, 5) + size)))


def pools(random: Random, count: int, nodes: int = 8) -> dict[str, Any]:
    """A fleet's description. Half of the pools share their GPUs, and every fifth has a driver of its own."""
    made = []
    for index in range(count):
        gpu = random.choice(GPUS)
        pool: dict[str, Any] = {"name": f"pool-{index}", "gpu": gpu, "gpusPerNode": random.choice([1, 4, 8])}
        pool |= {"nodes": nodes, "os": random.choice(SYSTEMS), "taints": [f"team=t{random.randrange(20)}:NoSchedule"]}
        if index % 2:
            slices = {"timeSlicing": {"replicas": random.randint(2, 8)}}
            pool["sharing"] = {"mig": {"profiles": dict(MIG[gpu])}} if gpu in MIG else slices
        if index % 5 == 0:
            pool["driver"] = {"version": random.choice(DRIVERS)}
        made.append(pool)
    return {"pools": made}
