"""The operator's releases. Each is a file in this folder, written as its differences from a neighbour."""

from functools import cache
from pathlib import Path

import yaml

from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.release import Release, numbers, split_image
from pulumi_gpu_operator.core.tree import Tree, merge, put

DEFAULT_RELEASE = "v26.7.0"


_FOLDER = Path(__file__).parent


@cache
def shipped_versions() -> tuple[str, ...]:
    """Oldest first."""
    return tuple(sorted((file.stem for file in _FOLDER.glob("v*.yaml")), key=numbers))


@cache
def shipped_release(version: str = DEFAULT_RELEASE) -> Release:
    version = "v" + version.removeprefix("v")
    if version not in shipped_versions():
        message = f"This library ships {', '.join(shipped_versions())}, and not {version}."
        fix = (
            f"Choose one, or run `helm pull nvidia/gpu-operator --version {version}`"
            " and name the file in `chart` (--chart)."
        )
        raise refusal(Finding("unknown-release", "error", ("version",), message, fix))
    facts = _facts(version)
    images: Tree = {}
    for path, reference in facts["images"].items():
        put(images, path, {**split_image(reference.format(release=version)), "imagePullPolicy": "IfNotPresent"})
    return Release(version, merge(images, facts["defaults"]), facts["permissions"])


def _facts(version: str) -> Tree:
    facts: Tree = yaml.load((_FOLDER / f"{version}.yaml").read_bytes(), yaml.CSafeLoader)
    return merge(_facts(facts["basedOn"]), facts) if "basedOn" in facts else facts
