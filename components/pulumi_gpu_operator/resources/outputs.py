"""What a GpuOperator tells its program."""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

import pulumi

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN, NotKnown
from pulumi_gpu_operator.core.tree import scalars_in
from pulumi_gpu_operator.stack.images import images
from pulumi_gpu_operator.stack.targets import pool_targets

from .configure import Settled


def predicted(compute: Callable[[Config], Any]) -> Callable[[Settled], Any]:
    """Adapts a prediction for `Guard.derive`. The result is unknown, or secret, only if it uses such a value."""

    def compute_or_unknown(config: Config) -> Any:
        try:
            result = compute(config)
        except NotKnown:
            return pulumi.UNKNOWN
        return pulumi.UNKNOWN if any(value is UNKNOWN for _, value in scalars_in(result)) else result

    def result(settled: Settled) -> Any:
        clear = compute_or_unknown(settled.config)
        if not settled.secret:
            return clear
        # A random stand-in, since any fixed word could be the secret itself.
        masked = compute_or_unknown(settled.replaced(dict.fromkeys(settled.secret, uuid4().hex)))
        return clear if clear == masked else pulumi.Output.secret(clear)

    return result


def after(resources: list[pulumi.Resource], value: Any) -> pulumi.Output[Any]:
    """The value, known in a preview, for which its users wait until the resources are there."""
    return pulumi.Output.all(*(resource.urn for resource in resources), None).apply(lambda _: value)


@predicted
def image_lists(config: Config) -> dict[str, list[str]]:
    every = images(config)
    return {
        "complete": sorted({image.reference for image in every if not image.needs}),
        "unresolved": sorted({image.reference for image in every if image.needs}),
    }


pools = predicted(pool_targets)
