"""Arguments from stack configuration."""

from pathlib import Path as File
from typing import Any

import pulumi
import yaml

from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.model.fields import shape_at
from pulumi_gpu_operator.core.tree import Path, Tree, get, put, scalars_in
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
        _mark_secrets(tree, _in_stack_file(config.full_key(key), key))
    return GpuOperatorArgs.from_tree(tree)


def _mark_secrets(tree: Tree, written: Any) -> None:
    """Makes each value a secret unless the stack's file shows it in the clear: the SDK does not say which are."""
    misplaced = []
    for path, value in list(scalars_in(tree)):
        if value is None or get(written, path) == value:
            continue
        if _can_be_secret(path, value):
            put(tree, path, pulumi.Output.secret(value))
        elif get(written, (*path, "secure")):
            message = "Cannot be secret: it decides which resources exist or what is in the checks."
            misplaced.append(Finding("invalid-value", "error", path, message, "Set it without --secret."))
    if misplaced:
        raise refusal(*misplaced)


def _can_be_secret(path: Path, value: Any) -> bool:
    if (shape := shape_at(GpuOperatorArgs, path)) is None:
        return False
    is_free_text = shape.kind == "any" and isinstance(value, str)
    identifies_object = path[0] == "extraObjects" and path[2:] in _IDENTITY
    return shape.accepts_output or (is_free_text and not identifies_object)


def _in_stack_file(*keys: str) -> Any:
    """What `Pulumi.<stack>.yaml` has under the first of the keys that it sets."""
    file = File(pulumi.get_root_directory() or ".") / f"Pulumi.{pulumi.get_stack()}.yaml"
    settings = get(yaml.load(file.read_bytes(), yaml.CSafeLoader), "config", {}) if file.is_file() else {}
    return next((settings[key] for key in keys if key in settings), None)
