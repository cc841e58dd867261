"""What a component's class declares about its arguments and its outputs."""

import inspect
from typing import Any, get_args, get_origin

import pulumi

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.fields import shape_of


def args_of(component: type) -> type[Model]:
    """The first settings class that a component's `args` parameter accepts."""
    hint = inspect.signature(component).parameters["args"].annotation
    return next(model for model in shape_of(hint).models if issubclass(model, Model))


def outputs_of(component: type) -> dict[str, Any]:
    """The type in each Output that a component declares, by attribute."""
    outputs = _passed_on([outputs_of(child) for child in getattr(component, "passes_on_outputs_of", ())])
    for cls in component.__mro__:
        for name, hint in inspect.get_annotations(cls).items():
            origin: Any = get_origin(hint)
            if origin is pulumi.Output:
                outputs[name] = get_args(hint)[0]
    return outputs


def _passed_on(alternatives: list[dict[str, Any]]) -> dict[str, Any]:
    """The component has only one of these children, so an output that some of them lack may be None."""
    outputs = {}
    for alternative in alternatives:
        for name, hint in alternative.items():
            is_in_all = all(name in other for other in alternatives)
            outputs[name] = hint if is_in_all else hint | None
    return outputs
