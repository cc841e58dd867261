"""The model, as the places that a path can lead to."""

from dataclasses import dataclass, field
from functools import cache

from pulumi_gpu_operator.core.model.fields import Shape, fields, models_in
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.model.node_pool import GpuNodePoolArgs
from pulumi_gpu_operator.stack.model.standalone import StandaloneDriverArgs, StandaloneNfdArgs

MODELS = models_in(GpuOperatorArgs, GpuNodePoolArgs, StandaloneDriverArgs, StandaloneNfdArgs)


@dataclass(eq=False)
class Place:
    """What a setting holds. A setting that may have one of several types is several places."""

    kind: str
    name: str
    settings: dict[str, frozenset["Place"]] = field(default_factory=dict)
    """For an object, its fields."""
    items: frozenset["Place"] = frozenset()
    """For a list or map, what is in it."""
    choices: tuple[object, ...] = ()
    """For a setting with a fixed set of values, those."""


@cache
def place_of(model: type) -> Place:
    return Place("object", model.__name__, {key: _places(field.shape) for key, field in fields(model).items()})


def _places(shape: Shape) -> frozenset[Place]:
    if shape.model:
        return frozenset({place_of(shape.model)})
    inner = frozenset(place for choice in shape.inner for place in _places(choice))
    if shape.kind == "union":
        return inner
    return frozenset({Place(shape.kind, f"a {shape.kind}", items=inner, choices=shape.enum)})


TOP = place_of(GpuOperatorArgs)


def items_of(setting: str) -> frozenset[Place]:
    """The items of a list at the top of the model."""
    return frozenset(item for place in TOP.settings[setting] for item in place.items)
