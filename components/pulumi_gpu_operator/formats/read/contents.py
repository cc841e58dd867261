"""ConfigMaps beside the settings become the `data` of the settings that name them."""

from collections.abc import Iterator

from pulumi_gpu_operator.core.tree import Path, get, put, split_path
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs
from pulumi_gpu_operator.gpu.model.operand import Content
from pulumi_gpu_operator.gpu.model.sections import SECTIONS

from .conform import Conformer, validated
from .reading import Reading
from .source import Source


def read_contents(reading: Reading, objects: list[Source]) -> list[Source]:
    """Returns the objects that no setting names. Those include every Secret, since Secrets are never read."""
    by_name = {source.text("metadata.name"): source for source in objects if source.text("kind") == "ConfigMap"}
    used = []
    if not by_name:
        return objects
    for at, content in _contents(reading):
        name, path = get(reading.tree, (*at, *split_path(content.name))), (*at, *split_path(content.data))
        # Two settings may name one ConfigMap, and only one of them can create it.
        if content.kind != "ConfigMap" or not name or name not in by_name or get(reading.tree, path):
            continue
        source = by_name.pop(name)
        used.append(source)
        reading.sources[path] = [source.at("data")]
        model = NvidiaDriverArgs if len(at) > 1 else SECTIONS[str(at[0])]
        part = {"name": "any"} if model is NvidiaDriverArgs else {}
        put(part, content.data, source.at("data").tree)
        part = validated(reading, Conformer(reading).settings(model, part, at), model, at)
        if data := get(part, content.data):
            put(reading.tree, path, data)
        _note_namespace(reading, source)
    return [source for source in objects if not any(source is other for other in used)]


def _contents(reading: Reading) -> Iterator[tuple[Path, Content]]:
    for key, section in SECTIONS.items():
        yield from (((key,), content) for content in section.contents)
    for index in range(len(reading.tree.get("nvidiaDrivers", []))):
        yield from ((("nvidiaDrivers", index), content) for content in NvidiaDriverArgs.contents)


def _note_namespace(reading: Reading, config_map: Source) -> None:
    theirs, ours = config_map.text("metadata.namespace"), reading.tree.get("namespace")
    if theirs and ours and theirs != ours:
        message = f"The operator looks for this ConfigMap in its own namespace, {ours}."
        source = config_map.at("metadata.namespace")
        reading.report("invalid-value", "error", "namespace", message, "Move it there.", source, corrected=True)
    elif theirs and not ours:
        reading.sources[("namespace",)] = [config_map.at("metadata.namespace")]
        reading.overlay(validated(reading, {"namespace": theirs}))
