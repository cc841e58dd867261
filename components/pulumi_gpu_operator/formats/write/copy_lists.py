"""The images to copy into a mirror, as input for the tools that do it."""

import json
import shlex
from collections.abc import Iterable
from typing import NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.registries import split_host
from pulumi_gpu_operator.core.tree import Tree, get, without_empty
from pulumi_gpu_operator.fleet.mirror import name_and_version


class Copy(NamedTuple):
    source: str
    target: str


def copies(config: Config, references: Iterable[str]) -> list[Copy]:
    """Pairs each image that will run with where it comes from."""
    moves = sorted(get(config.values, "mirror.moves", []), key=lambda move: -len(move[1]))
    return [Copy(_source(reference, moves), reference) for reference in dict.fromkeys(references)]


def _source(reference: str, moves: list[list[str]]) -> str:
    for source, target in moves:
        # What follows the target is the suffix that the operator adds for the node.
        if reference == target or reference.startswith(f"{target}-"):
            version = name_and_version(target)[1]
            pinned = name_and_version(source)[0] + version if version.startswith("@") else source
            return pinned + reference.removeprefix(target)
    return reference


def skopeo_script(images: list[Copy], plain_http: bool = False) -> str:
    """One `skopeo copy` each, since `skopeo sync` cannot give images different paths."""
    copy = ["skopeo", "copy", "--all", "--preserve-digests"]
    if plain_http:
        copy.append("--dest-tls-verify=false")
    commands = (
        shlex.join([*copy, f"docker://{_tag_or_digest(source)}", f"docker://{_tag_or_digest(target)}"])
        for source, target in images
        if source != target
    )
    staying = (
        f"# Not moved by the mirror, so not copied: {json.dumps(source)}"
        for source, target in images
        if source == target
    )
    return "\n".join(["#!/bin/sh", "set -eu", *commands, *staying])


def hauler_manifest(images: list[Copy]) -> Tree:
    """For `hauler store sync`. Hauler pushes by the path in its store, so `rewrite` is the target without its host."""
    entries = []
    for source, target in images:
        rewrite = _digest_as_tag(split_host(target)[1]) if source != target else None
        entries.append(without_empty({"name": source, "rewrite": rewrite}))
    header = {"apiVersion": "content.hauler.cattle.io/v1", "kind": "Images", "metadata": {"name": "gpu-operator"}}
    return {**header, "spec": {"images": entries}}


def zarf_package(images: list[Copy], version: str) -> Tree:
    """Sources only: Zarf's agent points pods at its own registry."""
    sources = list(dict.fromkeys(image.source for image in images))
    component = {"name": "gpu-operator-images", "required": True, "images": sources}
    return {
        "kind": "ZarfPackageConfig",
        "metadata": {"name": "gpu-operator", "version": version},
        "components": [component],
    }


def _tag_or_digest(reference: str) -> str:
    """skopeo takes a tag or a digest, not both."""
    name, version = name_and_version(reference)
    _, at_sign, digest = version.partition("@")
    return f"{name}@{digest}" if at_sign else name + version


def _digest_as_tag(reference: str) -> str:
    """Hauler rewrites only to a tag. The digest stays valid."""
    return _tag_or_digest(reference).replace("@sha256:", ":sha256-")
