"""In a preview, the Kubernetes provider drops unknown values from a Helm release's `values` before a pack sees them."""

from dataclasses import replace
from typing import Any

from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.model.fields import fields, shape_at
from pulumi_gpu_operator.core.model.scalars import Syntax
from pulumi_gpu_operator.core.tree import Path
from pulumi_gpu_operator.formats.read.helm.spelling import to_model
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

from .installs import is_root
from .resource import Resource


def may_lack_values(resource: Resource) -> bool:
    if resource.kind != "Release" or not is_root(resource) or resource.properties.get("allowNullValues") is True:
        return False
    # The provider fills in the version unless some input is unknown.
    return "values" in resource.property_dependencies or resource.source.text("version") is None


def with_gaps_unknown(release: Resource) -> Resource:
    """With UNKNOWN wherever a value is likely to have been dropped: in empty maps, and for text beside written keys."""
    doubtful = replace(release)
    doubtful.properties = {**release.properties, "values": _mark_gaps(release.properties.get("values"), ())}
    return doubtful


def _mark_gaps(tree: Any, at: Path) -> Any:
    if isinstance(tree, list):
        return [_mark_gaps(item, (*at, index)) for index, item in enumerate(tree)]
    if not isinstance(tree, dict):
        return tree
    if not tree:
        return UNKNOWN
    shape = shape_at(GpuOperatorArgs, to_model(at)) if at else None
    known = fields(shape.model) if shape and shape.model else {}
    # An image's registry and tag come from other resources, but hardly its name.
    gaps = {key: UNKNOWN for key, field in known.items() if field.shape.find_metadata(Syntax) and key != "image"}
    return gaps | {key: _mark_gaps(value, (*at, key)) for key, value in tree.items()}
