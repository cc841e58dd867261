"""gpuop plan"""

from collections.abc import Iterator

import click

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown
from pulumi_gpu_operator.core.tree import Tree, map_scalars, pick, without_empty
from pulumi_gpu_operator.fleet.mig import Geometry, Instances, in_words
from pulumi_gpu_operator.fleet.pools import is_labelled_for_user, largest_size
from pulumi_gpu_operator.fleet.resolved import ResolvedPool
from pulumi_gpu_operator.gpu.predict import node_setup
from pulumi_gpu_operator.gpu.predict.capacity import capacity
from pulumi_gpu_operator.gpu.predict.operands import Workload, workloads
from pulumi_gpu_operator.stack.products import has_network
from pulumi_gpu_operator.stack.targets import pool_targets

from .inputs import fact_options, load
from .output import echo_json, finish, table

_SLICE_WIDTH = 9
"""Characters for each memory slice, so that eight fit in 80 columns."""


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@fact_options
def command(files: tuple[str, ...], form: str, facts: Tree) -> None:
    """Show the GPU pools, the operands on each, and the resources that each node will advertise.

    An operand is a DaemonSet or Deployment that the operator runs, such as the driver or the device plugin.

    \b
    Examples:
      gpuop plan Pulumi.prod.yaml
      gpuop plan values.yaml --gpu A100-40GB --nodes 4 --format json
    """
    loaded = load(files, facts)
    config = loaded.config.plain()
    try:
        plan = map_scalars(_plan(config), lambda leaf: leaf if isinstance(leaf, str | int | None) else "[unknown]")
    except NotKnown as missing:
        click.echo(f"There is no plan, since {missing.what} is not known.", err=True)
    else:
        echo = echo_json if form == "json" else _echo_text
        echo(plan)
    finish(loaded.check())


def _plan(config: Config) -> Tree:
    targets = pool_targets(config)
    return {
        "release": config.release.version,
        "pools": [{**_pool(config, pool), "target": targets[pool["name"]]} for pool in config["pools"] or []],
        "operands": [
            *(
                {"name": each.name, "owner": each.owner, "pools": _pools_running(config, each)}
                for each in workloads(config)
            ),
            *_network_operands(config),
        ],
    }


def _network_operands(config: Config) -> Iterator[Tree]:
    if not has_network(config):
        return
    from pulumi_gpu_operator.network.predict.nodes import nodes_of
    from pulumi_gpu_operator.network.predict.workloads import workloads as network_workloads

    for workload in network_workloads(config):
        if workload.operand.kind == "DaemonSet":
            groups = workload.nodes or nodes_of(config, workload.policy)
            yield {"name": workload.name, "owner": workload.policy.owner, "pools": [group.name for group in groups]}


def _pools_running(config: Config, workload: Workload) -> list[str]:
    names = [group.name for group in workload.nodes]
    if "nvidia.com/mps.capable" not in workload.node_selector:
        return names
    return [
        pool["name"]
        for pool in config["pools"] or [{"name": ""}]
        if node_setup.uses_mps(config, pool) is not False and pool["name"] in names
    ]


def _pool(config: Config, pool: ResolvedPool) -> Tree:
    found = capacity(config, pool)
    return {
        **pick(pool, ("name", "gpu", "gpusPerNode", "nodes", "os", "taints", "labels")),
        "workload": pool.get("workload") or node_setup.workload(config, pool),
        **without_empty({"maxNodes": largest_size(pool), "resourcesUnknown": found.unknown}),
        "resourcesPerGpu" if found.per_gpu else "resourcesPerNode": found.resources,
        "labelsToAdd": {} if is_labelled_for_user(pool) else node_setup.labels_to_add(config, pool),
        "mig": list(_mig(config, pool)),
    }


def _mig(config: Config, pool: ResolvedPool) -> Iterator[Tree]:
    """Each distinct MIG layout on a node, with the GPUs that have it."""
    try:
        per_gpu = node_setup.mig_layout(config, pool)
    except NotKnown:
        return
    gpu = node_setup.gpu_of(pool)
    if not any(per_gpu):
        return
    distinct = {in_words(instances or {}): instances for instances in per_gpu}
    for instances in distinct.values():
        indices = [index for index, each in enumerate(per_gpu) if each == instances] if "gpusPerNode" in pool else []
        drawing = _drawing(gpu.mig if gpu else None, instances)
        yield without_empty({"gpus": indices, "profiles": instances, "drawing": drawing})


def _drawing(geometry: Geometry | None, instances: Instances | None) -> list[str]:
    """One box for each instance, as wide as its memory. Dots are memory that no instance uses."""
    if not geometry or not instances or geometry.misfit(instances) or any("c." in name for name in instances):
        return []
    width = max(_SLICE_WIDTH, *(len(name) + 1 for name in instances))
    unused = "." * (width - 1)
    cells, position = [], 0
    for start, profile in geometry.place(instances):
        cells += [unused] * (start - position)
        cells.append(profile.name.center(profile.memory * width - 1))
        position = start + profile.memory
    cells += [unused] * (geometry.memory - position)
    edge = "+".join(["", *("-" * len(cell) for cell in cells), ""])
    return [edge, "|".join(["", *cells, ""]), edge]


def _echo_text(plan: Tree) -> None:
    pools = plan["pools"]
    if pools:
        table(("POOL", "GPUS", "NODES", "OS", "WORKLOAD", "TAINTS"), map(_pool_row, pools))
    else:
        click.echo("No pools are declared. Add `pools`, or pass --gpu, to see what nodes will advertise.")
    click.echo()
    rows = ((each["name"], each["owner"], _where(each["pools"], len(pools))) for each in plan["operands"])
    table(("OPERAND", "FROM", "RUNS ON"), rows)
    for pool in pools:
        click.echo("\n" + click.style(f"Pool {pool['name']}", bold=True))
        for line in _details(pool):
            click.echo(f"  {line}")


def _pool_row(pool: Tree) -> tuple[object, ...]:
    gpus = " x ".join(map(str, pick(pool, ("gpusPerNode", "gpu")).values()))
    nodes = pool.get("nodes") if pool.get("nodes") == pool.get("maxNodes") else f"up to {pool['maxNodes']}"
    return pool["name"], gpus, nodes, pool.get("os"), pool["workload"], ", ".join(pool["taints"])


def _where(names: list[str], pool_count: int) -> str:
    if not names:
        return "no node"
    return "every GPU node" if len(names) >= pool_count else ", ".join(names)


def _details(pool: Tree) -> Iterator[str]:
    if "resourcesUnknown" in pool:
        yield f"Resources are not predicted: {pool['resourcesUnknown']}."
    for name, count in pool.get("resourcesPerGpu", {}).items():
        yield f"{name}: {count} for each GPU"
    for name, count in pool.get("resourcesPerNode", {}).items():
        yield f"{name}: {count} on each node" + (f", {count * pool['nodes']} in all" if pool.get("nodes") else "")
    for layout in pool["mig"]:
        gpus = f"GPU {', '.join(map(str, layout['gpus']))}" if "gpus" in layout else "Each GPU"
        yield f"{gpus}: {in_words(layout.get('profiles', {})) or 'not split'}"
        yield from layout.get("drawing", [])
    if pool["labelsToAdd"]:
        yield "Label its nodes: kubectl label --overwrite node NODE " + _pairs(pool["labelsToAdd"])
    if requests := pool["target"].get("fabricResources"):
        yield f"To use the fabric, a pod on a whole node also requests: {_pairs(requests)}"
    yield f"Workloads select: {_pairs(pool['target']['nodeSelector'])}"


def _pairs(labels: Tree) -> str:
    return " ".join(f"{key}={value}" for key, value in labels.items())
