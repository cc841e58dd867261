"""What a change does to the machines of the pools that a cloud creates."""

from collections.abc import Iterator
from typing import Any

from pulumi_gpu_operator.core.comparison import as_written, differs
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.fleet.clouds import cloud_of
from pulumi_gpu_operator.fleet.hazards import Risk, hazard, warning
from pulumi_gpu_operator.fleet.pools import largest_size
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu.predict.existing_nodes import nodes_of, pools_of

from .aks.images import os_sku
from .in_place_changes import IN_PLACE, NEVER_CLEARED, OKE_REPLACES
from .resolve import aks_name, clouds_driver, disk_size, fabric_of, node_image, oke_cluster_id, shape_name

_SCALE_DOWN = "To move the workloads at your own pace, add a new pool, and scale this one to zero first."


def machine_risks(old: Config, new: Config) -> Iterator[Risk]:
    pools = pools_of(new)
    for name, before in pools_of(old).items():
        cloud, after = cloud_of(before), pools.get(name, {})
        if cloud is None:
            continue
        if cloud_of(after) == cloud:
            # This is about the cloud's pool and not its nodes, so it holds for an empty pool too.
            yield from _not_cleared(name, cloud, machine(old, before), machine(new, after))
        if largest_size(before) == 0:
            continue
        nodes = nodes_of(old, before)
        if cloud_of(after) != cloud:
            message = (
                f"This deletes the nodes of pool `{name}`, as renaming the pool does too. Their workloads are evicted."
            )
            yield hazard("nodes-removed", "pools", message, name, _SCALE_DOWN, evicts=True).on(nodes)
            continue
        for risk in _edits(name, cloud, machine(old, before), machine(new, after)):
            yield risk.on(nodes)
        if (largest_size(after) or 0) < (largest_size(before) or 0):
            message = f"Pool `{name}` shrinks, and the cloud chooses which of its nodes to delete."
            yield warning("pool-shrinks", "pools", message, evicts=None).on(nodes)


def machine(config: Config, pool: ResolvedPool) -> Tree:
    """What the cloud is told about a pool's machines, keyed by the setting that decides it. The size is left out."""
    cloud = cloud_of(pool) or ""
    own, image = known(pool["cloud"][cloud]), node_image(config, pool)
    settings = {
        "shape": shape_name(pool),
        "os": image,
        "labels": pool["labels"],
        "taints": pool["taints"],
        "cloud.diskSize": disk_size(pool),
        **{f"cloud.{key}": pool["cloud"].get(key) for key in ("spot", "reservation", "tags")},
        **{f"cloud.{cloud}.{key}": value for key, value in own.items()},
    }
    if cloud in ("eks", "gke"):
        settings["fabric"] = fabric_of(pool)
    if cloud == "oke":
        settings["cloud.oke.clusterId"] = oke_cluster_id(config, pool)
    elif cloud == "aks":
        settings["cloud.aks.osSku"] = os_sku(pool)
        settings["cloud.aks.name"] = aks_name(pool)
        settings["driver.enabled"] = clouds_driver(config, pool)
    elif cloud == "gke":
        settings |= {key: pool.get(key) for key in ("gpu", "gpusPerNode")}
        settings["cloud.gke.driverVersion"] = clouds_driver(config, pool)
    elif image == "ubuntu" and "userData" not in own:
        # The default user data holds the taints.
        settings["cloud.eks.userData"] = pool["taints"]
    return {key: _unordered(as_written(value)) for key, value in settings.items()}


def _not_cleared(name: str, cloud: str, before: Tree, after: Tree) -> Iterator[Risk]:
    removed = [key for key in NEVER_CLEARED.get(cloud, ()) if before.get(key) is not None and after.get(key) is None]
    if removed:
        message = (
            f"{cloud.upper()}'s provider cannot clear {_listed(removed)}, so pool `{name}` would keep the old value."
        )
        if "cloud.spot" in removed:
            message += " Its nodes would stay preemptible, with a taint that operands no longer tolerate."
        fix = "Keep the setting, or add a new pool without it and remove this one."
        yield hazard("setting-not-cleared", "pools", message, [name, [[key, before[key]] for key in removed]], fix)


def _edits(name: str, cloud: str, before: Tree, after: Tree) -> Iterator[Risk]:
    verdicts = {key: differs(before.get(key), after.get(key)) for key in sorted(before.keys() | after.keys())}
    changed = [key for key, verdict in verdicts.items() if verdict is not False and key not in IN_PLACE[cloud]]
    if replacing := [key for key in changed if cloud != "oke" or key in OKE_REPLACES]:
        certain = any(verdicts[key] for key in replacing)
        replaces = "replaces" if certain else "may replace"
        message = (
            f"The change to {_listed(replacing)} {replaces} the nodes of pool `{name}`, and so evicts their workloads."
        )
        evidence = [name, [[key, before.get(key), after.get(key)] for key in replacing]]
        yield hazard("nodes-replaced", "pools", message, evidence, _SCALE_DOWN, evicts=certain or None)
    elif changed:
        message = f"The change to {_listed(changed)} reaches only new nodes of pool `{name}`."
        yield warning("nodes-not-updated", "pools", message, "Cycle the pool's nodes when you are ready.")
    added_taints = set(known(after["taints"]) or ()) - set(known(before["taints"]) or ())
    evicting = sorted(taint for taint in added_taints if taint.endswith(":NoExecute"))
    if evicting and "taints" in IN_PLACE[cloud]:
        message = f"A new NoExecute taint evicts every pod that does not tolerate it from the nodes of pool `{name}`."
        yield hazard("taint-evicts", "pools", message, [name, evicting], evicts=None)


def _unordered(value: Any) -> Any:
    return sorted(value) if isinstance(value, list) and all(isinstance(item, str) for item in value) else value


def _listed(keys: list[str]) -> str:
    return ", ".join(f"`{key}`" for key in keys)
