"""The scalar types. Those whose annotation includes `Output` also take a Pulumi Output, checked when it resolves."""

import re
from typing import Annotated, Any, NamedTuple, TypeAlias

from annotated_types import Ge
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from pulumi_gpu_operator.core.deferred import Output, is_output
from pulumi_gpu_operator.core.findings import Finding, refusal

from .field_metadata import Crd


class Syntax(NamedTuple):
    """Checks text against a pattern. Its messages leave the value out, since that may be a secret."""

    pattern: str = ""
    expected: str = "text"
    late: bool = False
    """Whether an Output will do."""
    numeric: bool = False
    """Whether a whole number stays a number, as in Kubernetes' int-or-string."""

    def __get_pydantic_core_schema__(self, *_: Any) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(
            self._validate, json_schema_input_schema=core_schema.str_schema()
        )

    def _validate(self, value: Any, info: core_schema.ValidationInfo) -> Any:
        if self.late and is_output(value):
            return value.apply(lambda resolved: self._check_resolved(resolved, info.field_name or ""))
        return self._check(value)

    def _check_resolved(self, value: Any, field: str) -> Any:
        try:
            return self._check(value)
        except PydanticCustomError as error:
            raise refusal(Finding("invalid-value", "error", (field,), f"{error.message()}.")) from None

    def _check(self, value: Any) -> str | int:
        if self.numeric and isinstance(value, float):
            value = int(value) if value.is_integer() else str(value)
        if isinstance(value, float):
            raise PydanticCustomError("text_type", "Must be text: put it in quotes, since 1.10 and 1.1 are one number")
        if not isinstance(value, str | int):
            raise PydanticCustomError("text_type", "Must be {expected}", {"expected": self.expected})
        # `pulumi config set --path` stores 580 and true unquoted, and neither is ambiguous.
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if self.pattern and not re.fullmatch(self.pattern, text):
            raise PydanticCustomError("syntax", "Must be {expected}", {"expected": self.expected})
        return value if self.numeric and type(value) is int else text


_DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_DNS_NAME = rf"{_DNS_LABEL}(\.{_DNS_LABEL})*"
LABEL_VALUE = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
LABEL_KEY = rf"({_DNS_NAME}/)?{LABEL_VALUE}"
_NUMBER = r"(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))"
_QUANTITY = rf"^(\+|-)?{_NUMBER}(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?{_NUMBER}))?$"
_DURATION = "^(0|" + "".join(f"(([0-9]+){unit})?" for unit in ("y", "w", "d", "h", "m", "s", "ms")) + ")$"
_A_NAME = "a Kubernetes name: lower-case letters, digits, - and ., with a letter or digit at each end"
_A_LABEL = "a DNS label: at most 63 lower-case letters, digits and -, with a letter or digit at each end"
_A_KEY = "a label key such as nvidia.com/gpu: letters, digits, -, _ and . after an optional DNS prefix"

Text: TypeAlias = Annotated[str | Output[str], Syntax(late=True)]
PlainText: TypeAlias = Annotated[str, Syntax()]
Name: TypeAlias = Annotated[str, Syntax(rf"(?=.{{,253}}$){_DNS_NAME}", _A_NAME)]
ShortName: TypeAlias = Annotated[str, Syntax(rf"(?=.{{,63}}$){_DNS_LABEL}", _A_LABEL)]
Namespace: TypeAlias = Annotated[str | Output[str], Syntax(rf"(?=.{{,63}}$){_DNS_LABEL}", _A_LABEL, late=True)]
# NVIDIA's chart writes an empty name for "none".
Reference: TypeAlias = Annotated[str | Output[str], Syntax(rf"(?=.{{,253}}$)({_DNS_NAME})?", _A_NAME, late=True)]
FileName: TypeAlias = Annotated[str, Syntax(r"[-._a-zA-Z0-9]{1,253}", "a file name of letters, digits, -, _ and .")]
HostPath: TypeAlias = Annotated[str | Output[str], Syntax(r"(/.*)?", "an absolute path", late=True)]
LabelKey: TypeAlias = Annotated[str, Syntax(LABEL_KEY, _A_KEY)]
TaintKey: TypeAlias = Annotated[str | Output[str], Syntax(f"({LABEL_KEY})?", _A_KEY, late=True)]
LabelValue: TypeAlias = Annotated[
    str | Output[str],
    Syntax(f"({LABEL_VALUE})?", "a label value: at most 63 letters, digits, -, _ and .", late=True),
]
Labels: TypeAlias = dict[LabelKey, LabelValue]
Annotations: TypeAlias = dict[LabelKey, Text]
Quantity: TypeAlias = Annotated[
    str | int | float | Output[str],
    Syntax(_QUANTITY, "a quantity such as 500m, 2 or 4Gi", late=True, numeric=True),
    Crd(pattern=_QUANTITY),
]
Duration: TypeAlias = Annotated[
    str | Output[str], Syntax(_DURATION, "a duration such as 30s or 1m30s", late=True), Crd(pattern=_DURATION)
]
CountOrPercent: TypeAlias = Annotated[int | str, Syntax(r"\d+%?", "a count or a percentage such as 10%", numeric=True)]
CountOrPercentText: TypeAlias = Annotated[int | str, Syntax(r"\d+%?", "a count or a percentage such as 10%")]
Count: TypeAlias = Annotated[int, Ge(0)]
Int32: TypeAlias = Annotated[int, Crd(format="int32")]
Int64: TypeAlias = Annotated[int, Crd(format="int64")]
