"""The classes of the custom resources' sections, by their keys."""

from pulumi_gpu_operator.core.model.fields import fields

from .dra_driver import DraDriver
from .operand import Operand, Section
from .operator import Operator
from .policy import ClusterPolicySpec

SECTIONS: dict[str, type[Section]] = {
    **{key: field.shape.model for key, field in fields(ClusterPolicySpec).items()},
    "operator": Operator,
    "draDriver": DraDriver,
}


OPERANDS: dict[str, type[Operand]] = {key: cls for key, cls in SECTIONS.items() if issubclass(cls, Operand)}
