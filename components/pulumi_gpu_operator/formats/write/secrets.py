"""The values that must not be written into a program or a stack file in plain text."""

import re
from collections.abc import Iterator

from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.model.fields import fields_set_in, shape_at
from pulumi_gpu_operator.core.tree import Path, Tree, get, put, scalars_in
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

SECRET_VARIABLE = re.compile(
    r"(^|_)(PASS(WORD|WD|PHRASE)?|TOKEN|SECRET|CREDENTIALS?|(API|ACCESS|SECRET|LICEN[SC]E)?KEY)(_(R[OW]|\d+))?$",
    re.IGNORECASE,
)
# A proxy is often given without its scheme. An image with a tag and a digest has the same shape.
LOGIN_IN_URL = re.compile(r"(^|://)[^/@\s:]{1,200}:[^/@\s]{1,500}@(?!sha256:)")


def blank_secrets(tree: Tree, encrypted: set[Path]) -> list[Path]:
    """Empties each secret in place, and returns their paths."""
    paths = list(dict.fromkeys([*_secret_paths(tree), *sorted(encrypted, key=str)]))
    for path in paths:
        shape = shape_at(GpuOperatorArgs, path)
        in_lost_list = any(
            isinstance(step, int) and step >= len(get(tree, path[:n], ())) for n, step in enumerate(path)
        )
        if in_lost_list or (shape and shape.kind in ("object", "map", "list")):
            message = "Is encrypted, and the settings around it or in it cannot be read."
            raise refusal(Finding("unknown-value", "error", path, message, "Write it in plain text to import it."))
        put(tree, path, "")
    return paths


def _secret_paths(tree: Tree) -> Iterator[Path]:
    for path, field, value in fields_set_in(GpuOperatorArgs, tree):
        if field.sensitive:
            yield from (at for at, _ in scalars_in(value, path))
        elif field.alias == "value" and value and SECRET_VARIABLE.search(get(tree, (*path[:-1], "name"), "")):
            yield path
        elif field.shape.accepts_output or (field.shape.inner and field.shape.inner[0].accepts_output):
            yield from (
                at for at, text in scalars_in(value, path) if isinstance(text, str) and LOGIN_IN_URL.search(text)
            )
    for index, item in enumerate(tree.get("extraObjects", [])):
        if item.get("kind") == "Secret":
            for key in ("data", "stringData"):
                yield from (at for at, _ in scalars_in(item.get(key) or {}, ("extraObjects", index, key)))
