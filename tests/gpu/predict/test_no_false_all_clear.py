"""No edit changes a node's driver, MIG layout or GPU mode unless a hazard or an eviction names that node.

For a longer run, set IMPACT_PAIRS to the number of pairs.
"""

import os
import random
from collections import Counter

import yaml

from gpu.predict.oracle import Cluster, OverlapError, disruptions
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import copied, merge
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.impact import impact
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve

PAIRS = int(os.environ.get("IMPACT_PAIRS", "400"))
X, Y, ML = {"tier": "x"}, {"tier": "y"}, {"team": "ml"}
NODES = {"n1": X, "n2": X, "n3": Y, "n4": ML, "n5": {}, "n6": {}}
WORKLOAD, MIG = "nvidia.com/gpu.workload.config", "nvidia.com/mig.config"
POLICIES = [None, {"autoUpgrade": False}, {"autoUpgrade": True}, {"maxUnavailable": 0}, {"maxUnavailable": "0%"}]
VERSIONS = [None, "570.1", "580.2"]
ENV = [None, [{"name": "A", "value": "1"}]]


def layouts(count):
    entries = {
        "all-disabled": [{"devices": "all", "mig-enabled": False}],
        "own": [{"devices": "all", "mig-enabled": True, "mig-devices": {"1g.5gb": count}}],
    }
    return {"config.yaml": yaml.safe_dump({"version": "v1", "mig-configs": entries})}


def supplied(name, count):
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": layouts(count)}
    return {"migManager": {"config": {"name": name, "data": None}}, "extraObjects": [config_map]}


def nvidia_drivers(rng):
    return [
        {"name": name, "nodeSelector": selector, "version": rng.choice(VERSIONS)}
        for name, selector in rng.sample(
            [("default", None), ("d", rng.choice([X, Y, ML, None])), ("e", rng.choice([Y, {"gpuop/pool": "a"}]))],
            rng.randint(1, 2),
        )
    ]


SETTINGS = [
    lambda rng: {"version": rng.choice(["v25.10.1", "v26.3.3", "v26.7.0"])},
    lambda rng: {"driver": {"version": rng.choice(VERSIONS)}},
    lambda rng: {"driver": {"env": rng.choice(ENV)}},
    lambda rng: {"driver": {"upgradePolicy": rng.choice(POLICIES)}},
    lambda rng: {"driver": {"useNvidiaDriverCRD": rng.choice([None, True])}},
    lambda rng: {"driver": rng.choice([{"enabled": False}, {"enabled": None}, {"usePrecompiled": True}])},
    lambda rng: {"nvidiaDrivers": rng.choice([None, nvidia_drivers(rng), nvidia_drivers(rng)])},
    lambda rng: {"sandboxWorkloads": {"enabled": rng.choice([None, True, False])}},
    lambda rng: {"sandboxWorkloads": {"defaultWorkload": rng.choice([None, "vm-passthrough", "vm-vgpu"])}},
    lambda rng: {"sandboxWorkloads": {"mode": rng.choice([None, "kata"])}},
    lambda rng: {"ccManager": {"defaultMode": rng.choice([None, "off", "devtools"])}},
    lambda rng: {"vgpuManager": rng.choice([None, {"enabled": True, "repository": "r.example", "version": "1"}])},
    lambda rng: {"vgpuDeviceManager": {"config": {"default": rng.choice([None, "default-2"])}}},
    lambda rng: {"migManager": {"enabled": rng.choice([None, False])}},
    lambda rng: {"migManager": {"config": {"name": None, "data": layouts(rng.choice([3, 7]))}}},
    lambda rng: supplied(rng.choice(["mine", "yours"]), rng.choice([3, 7])),
]
POOL_SETTINGS = [
    lambda rng: {"nodeSelector": rng.choice([None, X, Y]), "nodeNames": None},
    lambda rng: {"driver": rng.choice([None, {}, {"version": "570.1"}, {"version": "590.3"}])},
    lambda rng: {"driver": {"upgradePolicy": rng.choice(POLICIES)}},
    lambda rng: {"sharing": None},
    lambda rng: {"sharing": {"mig": {"profiles": {"1g.5gb": rng.choice([3, 7])}}}},
    lambda rng: {"workload": rng.choice([None, "container", "vm-passthrough", "kata", "confidential"])},
    lambda rng: {"workload": None, "vgpuTypes": rng.choice([None, {"A100-4C": 2}, {"A100-4C": 4}])},
    lambda rng: {"labels": rng.choice([None, ML, {MIG: "own"}, {MIG: "all-1g.5gb"}])},
    lambda rng: {"gpu": rng.choice([None, "A100-40GB"])},
    lambda rng: {"name": rng.choice("abcd")},
]


def edited(rng, tree):
    """With one setting changed, one pool added, dropped or changed, or one node moved."""
    pools = copied(tree.get("pools", []))
    roll = rng.random()
    if roll < 0.4:
        return merge(tree, rng.choice(SETTINGS)(rng))
    if roll < 0.55 or not pools:
        pools.append(merge({"name": rng.choice("abcd"), "gpusPerNode": 2}, rng.choice(POOL_SETTINGS)(rng)))
    elif roll < 0.6:
        pools.remove(rng.choice(pools))
    elif roll < 0.8:
        index = rng.randrange(len(pools))
        pools[index] = merge(pools[index], rng.choice(POOL_SETTINGS)(rng))
    else:
        node = rng.choice(list(NODES))
        home = rng.choice([None, *pools, *pools])
        for pool in pools:
            names = [name for name in pool.pop("nodeNames", []) if name != node]
            if pool is home and pool.get("nodeSelector", {}).items() <= NODES[node].items():
                names.append(node)
            if names:
                pool["nodeNames"] = names
    is_valid = len({pool["name"] for pool in pools}) == len(pools)
    return merge(tree, {"pools": pools or None}) if is_valid else tree


def without_nulls(tree):
    if isinstance(tree, dict):
        return {key: without_nulls(value) for key, value in tree.items() if value is not None}
    return [without_nulls(item) for item in tree] if isinstance(tree, list) else tree


def installed(tree):
    config = resolve(GpuOperatorArgs.from_tree(without_nulls(tree)))
    return config, Cluster(render.objects(config), config.release.version)


def nodes_of(config, cluster):
    """The named nodes, a node labelled by hand for each pool that names none, and others labelled by hand."""
    nodes = dict(NODES)
    pools = config.values.get("pools", [])
    if len(pools) == 1 and not pools[0].keys() & {"nodeNames", "nodeSelector"}:
        # Such a pool says that all the nodes are its own.
        return {name: own | pools[0]["labels"] for name, own in nodes.items()}
    for pool in pools:
        if "nodeNames" not in pool:
            nodes[f"of-{pool['name']}"] = pool.get("nodeSelector", {}) | pool["labels"]
    if not pools and cluster.sandbox.get("enabled"):
        nodes |= {workload: {WORKLOAD: workload} for workload in ("container", "vm-passthrough", "vm-vgpu")}
    return nodes


def unreported(seed, seen):
    rng = random.Random(seed)
    old = {"version": rng.choice(["v26.3.3", "v26.7.0"]), "nfd": {"enabled": False}}
    for _ in range(rng.randint(0, 12)):
        old = edited(rng, old)
    new = edited(rng, old)
    for _ in range(rng.choice([0, 0, 1, 2])):
        new = edited(rng, new)
    try:
        (old_config, before), (new_config, after) = installed(old), installed(new)
        nodes = nodes_of(old_config, before)
        changed = {name: disruptions(before, after, name, own) for name, own in nodes.items()}
    except (ConfigError, OverlapError):
        seen["invalid"] += 1
        return
    if not any(changed.values()):
        seen["harmless"] += 1
        return
    risks = impact(old_config, new_config).risks
    alarms = [each for each in risks if each.finding.severity == "error" or each.evicts is not False]
    seen.update({what for found in changed.values() for what in found})
    for name, found in changed.items():
        labels = before.labels(name, nodes[name])
        if found and not any(reaches(alarm, name, labels) for alarm in alarms):
            yield {"seed": seed, "node": name, "changes": found, "old": old, "new": new}
            return


def reaches(risk, name, labels):
    return risk.nodes is None or any(nodes.matches(name, labels) for nodes in risk.nodes)


def test_every_disrupted_node_is_reported():
    seen = Counter()
    missed = [case for seed in range(PAIRS) for case in unreported(seed, seen)]
    print(dict(seen))
    assert missed == []
    kinds = {"driver moves", "driver resumes", "driver changes", "mode changes", "MIG changes", "vGPUs change"}
    assert kinds <= seen.keys()
