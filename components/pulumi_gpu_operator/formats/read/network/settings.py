"""Reads `kind: NetworkOperator`, whose settings are flat, into the whole description."""

from pulumi_gpu_operator.core.model.errors import suggestion
from pulumi_gpu_operator.core.model.fields import Shape, fields, shape_at
from pulumi_gpu_operator.core.model.layers import layered_all
from pulumi_gpu_operator.core.tree import Path, Tree
from pulumi_gpu_operator.formats.read.conform import Conformer, validated, without_secrets
from pulumi_gpu_operator.formats.read.reading import Reading
from pulumi_gpu_operator.formats.read.source import Source
from pulumi_gpu_operator.network.model.args import NetworkOperatorArgs
from pulumi_gpu_operator.network.sections import ROOT
from pulumi_gpu_operator.stack.model.merging import FILE_HEADER
from pulumi_gpu_operator.stack.model.network import StandaloneNetworkOperatorArgs, as_whole

_SHARED = {
    key: field for key, field in fields(StandaloneNetworkOperatorArgs).items() if key not in fields(NetworkOperatorArgs)
}
_SHARED_NAMES = {*_SHARED, *(field.name for field in _SHARED.values())}


def read_settings(reading: Reading, layers: list[Source]) -> None:
    for layer in layers:
        if not isinstance(layer.tree, dict | None):
            raise layer.unreadable("Must be a map of settings.")
    tree = layered_all([layer.tree or {} for layer in layers], Shape("object", StandaloneNetworkOperatorArgs))
    tree = without_secrets({key: value for key, value in tree.items() if key not in FILE_HEADER})
    shared = {key: value for key, value in tree.items() if key in _SHARED_NAMES}
    own = {key: value for key, value in tree.items() if key not in shared}
    reading.sources.setdefault((), layers)
    reading.sources[ROOT] = layers

    settings = _checked(reading, StandaloneNetworkOperatorArgs, shared, ())
    if "unset" in settings:
        settings["unset"] = as_whole({"unset": settings["unset"]})["unset"]
    for key in ("unset", "extraObjects"):
        if key in settings:
            settings[key] = [*reading.tree.get(key, []), *settings[key]]
    reading.overlay({**settings, "networkOperator": _checked(reading, NetworkOperatorArgs, own, ROOT)})


def _checked(reading: Reading, model: type[NetworkOperatorArgs], tree: Tree, at: Path) -> Tree:
    conformer = Conformer(reading, python_names=True)
    settings = validated(reading, conformer.settings(model, tree, at), model, at)
    for path, _ in conformer.unknown_keys:
        parent = shape_at(StandaloneNetworkOperatorArgs, path[len(at) : -1])
        parent_model = parent.model if parent and parent.model else StandaloneNetworkOperatorArgs
        fix = suggestion(parent_model, str(path[-1])[:80], StandaloneNetworkOperatorArgs)
        reading.report("unknown-field", "error", path, "There is no such field.", fix)
    return settings
