"""A shared base, and what each cluster changes of it."""

from collections.abc import Mapping
from typing import Any, overload

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.layers import SomeModel, merge_settings

from .args import GpuOperatorArgs

# They say what a file holds, and are no settings.
FILE_HEADER = ("kind", "apiVersion")


@overload
def merge(base: SomeModel, *layers: SomeModel | Mapping[str, Any]) -> SomeModel: ...
@overload
def merge(base: Mapping[str, Any], *layers: GpuOperatorArgs | Mapping[str, Any]) -> GpuOperatorArgs: ...
def merge(base: Model | Mapping[str, Any], *layers: Model | Mapping[str, Any]) -> Model:
    """Lays each layer over those before it, as `gpuop` does with its files, and checks the result.

    Sections and maps merge key by key. A list, a scalar or an Output replaces. None in a map takes the setting out
    again, while a model's field left at None changes nothing. The result has the class of `base`, or is a
    GpuOperatorArgs where `base` is a map.
    """
    model = type(base) if isinstance(base, Model) else GpuOperatorArgs
    return merge_settings(model, map(_without_header, (base, *layers)))


def _without_header(layer: Model | Mapping[str, Any]) -> Model | Mapping[str, Any]:
    if isinstance(layer, Mapping) and layer.get("kind") == "GpuOperator":
        return {key: value for key, value in layer.items() if key not in FILE_HEADER}
    return layer
