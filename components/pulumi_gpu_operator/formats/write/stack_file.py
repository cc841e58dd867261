"""Settings as the configuration in a Pulumi stack file."""

import json
import re
import shlex

from pulumi_gpu_operator.core.tree import Path, Tree, copied, pick, remove
from pulumi_gpu_operator.core.yaml_text import dump_yaml

from .python import LEADING_KEYS, as_comment, lacks_cluster


def stack_file(tree: Tree, secrets: list[Path]) -> tuple[str, dict[Path, str]]:
    """The text, and the command that sets each secret."""
    tree = copied(tree)
    for path in secrets:
        # An item of a list keeps its place, or the command would overwrite the next one.
        if not isinstance(path[-1], int):
            remove(tree, path)
    commands = {path: f"pulumi config set --secret --path {shlex.quote(_key(path))}" for path in secrets}
    cluster = ["pulumi config set --path gpuOperator.okeAddons.clusterId"] if lacks_cluster(tree) else []
    settings = dump_yaml({"config": {"gpuOperator": {**pick(tree, LEADING_KEYS), **tree}}})
    return as_comment([*commands.values(), *cluster]) + settings, commands


def _key(path: Path) -> str:
    """A path as Pulumi writes it, where an index or a key with a dot goes in brackets."""
    parts = (f".{s}" if isinstance(s, str) and re.fullmatch(r"[-\w]+", s) else f"[{json.dumps(s)}]" for s in path)
    return "gpuOperator" + "".join(parts)
