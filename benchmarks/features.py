"""Each optional feature through each interface, with few pools and with many."""

import json
import tarfile
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import yaml
from commands import FINDINGS, ON_FILES, on_file
from inputs import pools, written
from measure import ROOT, Bench, table
from packs import pack_flags
from stacks import clusters

from harness.stack import Stack

Description = dict[str, Any]
FEW, MANY = 5, 500
MANY_IN_A_PREVIEW = 100
UNSHIPPED = "v26.7.99"


def _network(description: Description) -> Description:
    on_fabric = [pool | {"fabric": {"type": "infiniband"}} for pool in description["pools"]]
    return description | {"pools": on_fabric}


def _karpenter(description: Description) -> Description:
    karpenter = {"clusterName": "prod", "role": "nodes", "ami": "al2023@v20260810"}
    machines = {"shape": "g6e.xlarge", "cloud": {"autoscaling": {"maxNodes": 20}, "karpenter": karpenter}}
    made = [{"name": pool["name"], "taints": pool["taints"], **machines} for pool in description["pools"]]
    return {"platform": "eks-al2023", "pools": made}


def _lifecycle(description: Description) -> Description:
    return description | {"rollout": {}, "verify": {}, "alerts": {}}


FEATURES: dict[str, Callable[[Description], Description]] = {
    "Pools alone": lambda description: description,
    "The Network Operator": _network,
    "Karpenter": _karpenter,
    "`rollout`, `verify` and `alerts`": _lifecycle,
}


def feature_commands(bench: Bench) -> None:
    calls: dict[tuple[str, str, str], list[str | Path]] = {}
    for index, (feature, add) in enumerate(FEATURES.items()):
        for count in (FEW, MANY):
            description = {"kind": "GpuOperator", **add(pools(Random(bench.seed), count))}
            file = written(bench.folder / f"{index}-{count}.yaml", description)
            calls |= {(feature, command, str(count)): on_file(command, file) for command in ON_FILES}
    for name in bench.interleaved(calls):
        bench.run(name, *calls[name], exits=FINDINGS)

    def cell(feature: str, command: str) -> str:
        return " / ".join(f"{bench[feature, command, str(count)].best:.2f}" for count in (FEW, MANY))

    rows = [[feature, *(cell(feature, command) for command in ON_FILES)] for feature in FEATURES]
    table(f"Each feature, in seconds for {FEW} / {MANY} pools", ["Feature", *(f"`{each}`" for each in ON_FILES)], rows)


def added_release(bench: Bench) -> None:
    with tarfile.open(bench.chart) as archive:
        archive.extractall(bench.folder, filter="data")
    description = bench.folder / "gpu-operator" / "Chart.yaml"
    written(description, yaml.safe_load(description.read_text()) | {"version": UNSHIPPED, "appVersion": UNSHIPPED})
    calls: dict[str, list[str | Path]] = {
        "`gpuop release add`": ["gpuop", "release", "add", description.parent, "--force"],
        "`gpuop check` with that release": ["gpuop", "check", bench.values, f"--release={UNSHIPPED}"],
    }
    for name in bench.interleaved(calls):
        output = bench.run((name,), *calls[name], exits=FINDINGS)
        assert "unknown-release" not in output, output
    table("A release that is not shipped", ["Command", "Cost"], [[name, bench[name,]] for name in calls])


def feature_previews(bench: Bench) -> None:
    with clusters(1) as (cluster,):
        runs: dict[tuple[str, str, str], tuple[Stack, list[str]]] = {}
        for feature, add in FEATURES.items():
            for count in (FEW, MANY_IN_A_PREVIEW):
                stacks = _through_each_interface(bench, add(pools(Random(bench.seed), count)), cluster.kubeconfig)
                runs |= {(feature, interface, str(count)): (stack, []) for interface, stack in stacks.items()}
                runs[feature, "Python, three packs", str(count)] = (stacks["Python"], pack_flags(bench))
        for name in bench.interleaved(runs):
            stack, flags = runs[name]
            assert "ClusterPolicy" in bench.pulumi(name, stack, "preview", *flags)

    def cell(feature: str, interface: str) -> str:
        return " / ".join(f"{bench[feature, interface, str(count)].best:.1f}" for count in (FEW, MANY_IN_A_PREVIEW))

    interfaces = list(dict.fromkeys(interface for _, interface, _ in runs))
    rows = [[feature, *(cell(feature, interface) for interface in interfaces)] for feature in FEATURES]
    table(f"A first preview, in seconds for {FEW} / {MANY_IN_A_PREVIEW} pools", ["Feature", *interfaces], rows)


def _through_each_interface(bench: Bench, args: Description, kubeconfig: Path) -> dict[str, Stack]:
    python = f"import pulumi_gpu_operator as gpu\ngpu.GpuOperator('gpu', {args!r})"
    from_config = (ROOT / "__main__.py").read_text()
    resources = json.dumps({"resources": {"gpu": {"type": "gpuop:index:GpuOperator", "properties": args}}})
    return {
        "Python": Stack(bench.scratch(), python, kubeconfig=kubeconfig),
        "Stack config": Stack(bench.scratch(), from_config, kubeconfig=kubeconfig, config={"gpuOperator": args}),
        "YAML": Stack(bench.scratch(), resources, runtime="yaml", kubeconfig=kubeconfig),
    }
