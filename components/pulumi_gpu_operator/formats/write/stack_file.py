"""Settings as the configuration in a Pulumi stack file."""

import json
import re
import shlex

from pulumi_gpu_operator.core.tree import Path, Tree, copied, pick, remove
from pulumi_gpu_operator.core.yaml_text import dump_yaml

from .python import LEADING_KEYS, Component, as_comment, gpu_component, lacks_cluster


def stack_file(tree: Tree, secrets: list[Path], component: Component | None = None) -> tuple[str, dict[Path, str]]:
    """The text, and the command that sets each secret."""
    key = (component or gpu_component(tree)).config_key
    tree = copied(tree)
    for path in secrets:
        # An item of a list keeps its place, or the command would overwrite the next one.
        if not isinstance(path[-1], int):
            remove(tree, path)
    commands = {path: f"pulumi config set --secret --path {shlex.quote(key + _key(path))}" for path in secrets}
    cluster = ["pulumi config set --path gpuOperator.okeAddons.clusterId"] if lacks_cluster(tree) else []
    settings = dump_yaml({"config": {key: {**pick(tree, LEADING_KEYS), **tree}}})
    return as_comment([*commands.values(), *cluster]) + settings, commands


def _key(path: Path) -> str:
    """A path as Pulumi writes it, where an index or a key with a dot goes in brackets."""
    parts = (f".{s}" if isinstance(s, str) and re.fullmatch(r"[-\w]+", s) else f"[{json.dumps(s)}]" for s in path)
    return "".join(parts)
