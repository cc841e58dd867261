"""`gpuop review` on a large repository."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import yaml
from commands import FINDINGS
from inputs import helm_values
from measure import Bench, table

FILES, INSTALLS = 5000, 50
SCALES = (1, 10)
ONE, ALL = "One install", "Every install"
LABEL = {"daemonsets": {"labels": {"team": "ml"}}}
File = tuple[str, dict[str, Any]]


def review(bench: Bench) -> None:
    repositories = {scale: _repository(bench.scratch(), Random(bench.seed), scale) for scale in SCALES}
    for scale, change in bench.interleaved([(scale, change) for scale in SCALES for change in (ONE, ALL)]):
        _git(repositories[scale], "switch", "--quiet", "--detach", "one" if change == ONE else "all")
        output = bench.run(
            (change, str(scale)), "gpuop", "review", "--base=base", cwd=repositories[scale], exits=FINDINGS
        )
        touched = 1 if change == ONE else INSTALLS * scale
        assert f"touches {touched} of {INSTALLS * scale} installs" in output and "cannot tell" not in output, output

    rows = []
    for change in (ONE, ALL):
        small, large = (bench[change, str(scale)] for scale in SCALES)
        growth = max(large.median / small.median, large.megabytes / small.megabytes)
        rows.append([change, small, large, f"{growth:.1f}"])
    sizes = (f"{FILES * scale:,} files, {INSTALLS * scale} installs" for scale in SCALES)
    table("Reviewing a repository", ["The change reaches", *sizes, "Growth"], rows)


def _repository(root: Path, random: Random, scale: int) -> Path:
    """With the tag `base`, and two changes on top of it that evict jobs: `one` and `all`."""
    files = dict(_shared_files("v26.3.2", {}))
    for index in range(INSTALLS * scale):
        files |= _install(index, helm_values(random))
    index = 0
    while len(files) < FILES * scale:
        files |= _other_application(index, random)
        index += 1
    _git(root, "init", "--quiet")
    _commit(root, files, "base")
    _commit(root, dict(_install(1, helm_values(random) | LABEL)), "one")
    _git(root, "switch", "--quiet", "--detach", "base")
    _commit(root, dict(_shared_files("v26.3.3", LABEL)), "all")
    # A clone has its objects in a pack.
    _git(root, "repack", "-adq")
    return root


def _release(version: str | None, values: dict[str, Any], chart: str = "gpu-operator") -> dict[str, Any]:
    spec = {"values": values, **({"chart": {"spec": {"chart": chart, "version": version}}} if version else {})}
    metadata = {"name": chart, "namespace": chart}
    return {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": metadata, "spec": spec}


def _shared_files(version: str, values: dict[str, Any]) -> Iterator[File]:
    yield "base/gpu/release.yaml", _release(version, values)
    yield "base/gpu/kustomization.yaml", {"resources": ["release.yaml"]}
    yield "base/values.yaml", values


def _install(index: int, values: dict[str, Any]) -> Iterator[File]:
    """Half are Argo CD Applications over a shared values file, and half are Kustomize overlays on a Flux base."""
    folder = f"clusters/{index}/gpu"
    if index % 2:
        yield f"{folder}/patch.yaml", _release(None, values)
        yield f"{folder}/kustomization.yaml", {"resources": ["../../../base/gpu"], "patches": [{"path": "patch.yaml"}]}
        return
    helm = {"valueFiles": ["$values/base/values.yaml", f"$values/{folder}/values.yaml"]}
    sources = [{"chart": "gpu-operator", "targetRevision": "v26.3.2", "helm": helm}, {"ref": "values"}]
    header = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "gpu-operator"}}
    yield f"{folder}/application.yaml", {**header, "spec": {"destination": {"namespace": "gpu"}, "sources": sources}}
    yield f"{folder}/values.yaml", values


def _other_application(index: int, random: Random) -> Iterator[File]:
    folder = f"clusters/{index // 20}/apps/app-{index}"
    settings = {f"setting-{number}": str(random.randrange(10**9)) for number in range(30)}
    yield f"{folder}/release.yaml", _release("1.0.0", settings, chart=f"app-{index}")
    for name in "abc":
        yield f"{folder}/{name}.yaml", {"kind": "ConfigMap", "metadata": {"name": name}, "data": settings | {"n": name}}
    yield (
        f"{folder}/kustomization.yaml",
        {"namespace": f"app-{index}", "resources": ["release.yaml", "a.yaml", "b.yaml", "c.yaml"]},
    )


def _commit(root: Path, files: dict[str, dict[str, Any]], tag: str) -> None:
    for name, tree in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(yaml.dump(tree, Dumper=yaml.CSafeDumper))
    _git(root, "add", "--all")
    _git(root, "commit", "--quiet", f"--message={tag}")
    _git(root, "tag", tag)


def _git(root: Path, *arguments: str) -> None:
    settings = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0")
    subprocess.run(["git", *settings, *arguments], cwd=root, check=True)
