"""Finds the secrets in a live object, which Pulumi's import would otherwise print and store in plain text."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.tree import Path, Tree, dotted, get
from pulumi_gpu_operator.formats.write.secrets import LOGIN_IN_URL, SECRET_VARIABLE

from .existing import describe
from .takeover import LAST_APPLIED

# A shorter secret, such as "1", would be found inside any UID.
_SHORTEST_SEARCHED = 8


@dataclass
class Declared:
    """Which values the settings give an object, in secret and in the clear."""

    secret_paths: set[Path] = field(default_factory=set)
    secret_texts: set[str] = field(default_factory=set)
    plain_texts: set[str] = field(default_factory=set)

    def add(self, manifest: Tree, secret: tuple[Path, ...]) -> None:
        """`secret` has the paths in the manifest at or below which values are secret."""
        for path, named_path, value in _leaves(manifest):
            is_secret = any(path[: len(prefix)] == prefix for prefix in secret)
            if is_secret:
                self.secret_paths.add(named_path)
            if isinstance(value, str):
                (self.secret_texts if is_secret else self.plain_texts).add(value)


@dataclass(frozen=True)
class Exposure:
    """What an import of one object would reveal."""

    maskable: list[str]
    """The outputs to mark as secret."""
    unmaskable: list[Path]
    """Secrets that the provider copies into the resource's inputs, which no option can mark."""


def exposure(live: Tree, declared: Declared) -> Exposure:
    found = list(_secret_paths(live, declared))
    # It is a copy of the whole object as kubectl last applied it, so it may hold secrets that have since changed.
    maskable = {"metadata"} if get(live, LAST_APPLIED) else set()
    if _is_built_in(live):
        return Exposure(sorted(maskable), found)
    # The provider has no schema for a custom resource, and imports only its name as an input.
    return Exposure(sorted(maskable | {str(path[0]) for path in found}), [])


def secret_in_import(live: Tree, paths: list[Path]) -> Finding:
    kind, name, namespace = live["kind"], live["metadata"]["name"], get(live, "metadata.namespace")
    target = f"{kind.lower()} {name}" + (f" -n {namespace}" if namespace else "")
    places = ", ".join(f"`{dotted(path)}`" for path in paths)
    message = f"Importing {describe(live)} would show a secret in plain text: {places}."
    if (kind, name) == ("Deployment", "gpu-operator"):
        fix = f"Run `kubectl delete {target}`. The operands keep running, and the takeover makes it again."
    else:
        # Not "remove": the operator mounts each key of a ConfigMap, so a missing key would restart the driver.
        fix = f"Empty the value with `kubectl edit {target}`, and keep its key. The takeover then writes yours."
    return Finding("takeover-secret", "error", ("takeOver",), message, fix)


def _secret_paths(live: Tree, declared: Declared) -> Iterator[Path]:
    skipped: list[Path] = [("status",), ("metadata", "managedFields"), LAST_APPLIED]
    secrets = set(declared.secret_texts)
    if live["kind"] == "Secret":
        # The provider masks these itself, but some tools keep a copy in an annotation.
        skipped.append(("data",))
        secrets |= set(get(live, "data", {}).values())
    # These two make the resource's ID, which Pulumi never hides.
    public = {"", live["metadata"]["name"], get(live, "metadata.namespace"), *declared.plain_texts}
    for _, path, text in _leaves(live):
        if not isinstance(text, str) or text in public or any(path[: len(prefix)] == prefix for prefix in skipped):
            continue
        if path in declared.secret_paths or _looks_secret(path, text) or any(_holds(text, s) for s in secrets):
            yield path


def _looks_secret(path: Path, text: str) -> bool:
    is_secret_variable = path[-1] == "value" and SECRET_VARIABLE.search(str(path[-2]))
    return bool(is_secret_variable or LOGIN_IN_URL.search(text))


def _holds(text: str, secret: str) -> bool:
    if len(secret) < _SHORTEST_SEARCHED:
        return text == secret
    as_in_json = json.dumps(secret)[1:-1]
    return secret in text or as_in_json in text


def _is_built_in(live: Tree) -> bool:
    group = live["apiVersion"].rpartition("/")[0]
    return "." not in group or group.endswith(".k8s.io")


def _leaves(tree: Any, path: Path = (), named_path: Path = ()) -> Iterator[tuple[Path, Path, Any]]:
    """Each scalar with two paths. The second calls a list's items by their `name`, so that their order is ignored."""
    if isinstance(tree, dict):
        for key, value in tree.items():
            yield from _leaves(value, (*path, key), (*named_path, key))
    elif isinstance(tree, list):
        for index, item in enumerate(tree):
            name = get(item, "name")
            yield from _leaves(item, (*path, index), (*named_path, name if isinstance(name, str) else index))
    else:
        yield path, named_path, tree
