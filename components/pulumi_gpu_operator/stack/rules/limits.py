"""The sizes past which the API server refuses an object."""

from collections.abc import Iterable, Iterator
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN, NotKnown
from pulumi_gpu_operator.core.embedded_yaml import MOST_BYTES
from pulumi_gpu_operator.core.model.fields import fields_set_in
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import Path, get
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

_MOST_ANNOTATION_BYTES = 256 * 1024
_CONCEPTS = "https://kubernetes.io/docs/concepts"


@rule(
    "error", fix="Shorten the content, or put large files in an image.", source=f"{_CONCEPTS}/configuration/configmap/"
)
def data_too_large(config: Config) -> Problems:
    """The files of one ConfigMap or Secret are at most 1 MiB together."""
    sizes = {at: _size(files.values()) for at, files in _map_settings(config, ("data", "secretEnvData"))}
    for at, kind, manifest in _manifests(config):
        if kind in ("ConfigMap", "Secret"):
            text, encoded = ("data", "binaryData") if kind == "ConfigMap" else ("stringData", "data")
            sizes[at] = _size(_map(manifest, text).values()) + _decoded_size(_map(manifest, encoded).values())
    for at, size in sizes.items():
        if size > MOST_BYTES:
            yield Problem(at, f"The content is {size:,} bytes, and Kubernetes refuses more than {MOST_BYTES:,}.")


@rule("error", fix="Shorten them.", source=f"{_CONCEPTS}/overview/working-with-objects/annotations/")
def annotations_too_large(config: Config) -> Problems:
    """The annotations of one object or pod are at most 256 KiB together."""
    found = dict(_map_settings(config, ("annotations", "deploymentAnnotations", "daemonsetAnnotations")))
    for at, _, manifest in _manifests(config):
        for place in (("metadata", "annotations"), ("spec", "template", "metadata", "annotations")):
            found[*at, *place] = _map(manifest, place)
    for at, annotations in found.items():
        size = _size([*annotations, *annotations.values()])
        if size > _MOST_ANNOTATION_BYTES:
            yield Problem(
                at, f"The annotations are {size:,} bytes, and Kubernetes refuses more than {_MOST_ANNOTATION_BYTES:,}."
            )


def _map_settings(config: Config, names: tuple[str, ...]) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The maps that the user gave under those names, with what the pools and the proxy added to them."""
    for at, field, _ in fields_set_in(GpuOperatorArgs, config.given):
        if field.alias in names and field.shape.kind == "map":
            yield at, config[at] or {}


def _manifests(config: Config) -> Iterator[tuple[Path, str, Any]]:
    """The user's own objects and patches, each with its path and kind."""
    for index, manifest in enumerate(config["extraObjects"] or []):
        yield ("extraObjects", index), config["extraObjects", index, "kind"], manifest
    for target, patch in (config["overrides"] or {}).items():
        yield ("overrides", target), target.partition("/")[0], patch


def _map(manifest: Any, path: str | Path) -> dict[str, Any]:
    value = get(manifest, path)
    if value is UNKNOWN:
        raise NotKnown
    return value if isinstance(value, dict) else {}


def _size(texts: Iterable[Any]) -> int:
    return sum(len(str(text).encode(errors="replace")) for text in texts)


def _decoded_size(texts: Iterable[Any]) -> int:
    return sum(len("".join(str(text).split()).rstrip("=")) * 3 // 4 for text in texts)
