"""Arguments from stack configuration."""

from pathlib import Path as File
from typing import Any

import pulumi
import yaml

from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.model.fields import shape_at
from pulumi_gpu_operator.core.tree import Path, Tree, get, leaves, put
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

# Pulumi names resources after these, so they cannot wait for a secret.
_IDENTITY = {("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace")}


def args_from_config(key: str = "gpuOperator", config: pulumi.Config | None = None) -> GpuOperatorArgs:
    """The arguments under a key of the stack's configuration. Its `secure` values stay Pulumi secrets."""
    config = config or pulumi.Config()
    tree = config.get_object(key) or {}
    if not isinstance(tree, dict):
        raise refusal(Finding("invalid-value", "error", (key,), "Must be a map of settings.", "See `gpuop explain`."))
    if pulumi.runtime.is_config_secret(config.full_key(key)):
        _mark_secrets(tree, _as_written(config.full_key(key), key))
    return GpuOperatorArgs.from_tree(tree)


def _mark_secrets(tree: Tree, written: Any) -> None:
    """The SDK says only that some leaf is secret. So each one is, unless the stack's file shows it in the clear."""
    misplaced = []
    for path, value in list(leaves(tree)):
        if value is None or get(written, path) == value:
            continue
        if _takes_secret(path, value):
            put(tree, path, pulumi.Output.secret(value))
        elif get(written, (*path, "secure")):
            message = "Cannot be secret: it decides which resources exist or what is in the checks."
            misplaced.append(Finding("invalid-value", "error", path, message, "Set it without --secret."))
    if misplaced:
        raise refusal(*misplaced)


def _takes_secret(path: Path, value: Any) -> bool:
    if (shape := shape_at(GpuOperatorArgs, path)) is None:
        return False
    free_text = shape.kind == "any" and isinstance(value, str)
    return shape.late or (free_text and not (path[0] == "extraObjects" and path[2:] in _IDENTITY))


def _as_written(*keys: str) -> Any:
    file = File(pulumi.get_root_directory() or ".") / f"Pulumi.{pulumi.get_stack()}.yaml"
    settings = get(yaml.load(file.read_bytes(), yaml.CSafeLoader), "config", {}) if file.is_file() else {}
    return next((settings[key] for key in keys if key in settings), None)
