"""Values that are not known yet, handled without importing Pulumi, which would double the command's start."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar

from .tree import copied, put, scalars_in

if TYPE_CHECKING:
    from pulumi import Output as Output
else:

    class Output(Generic[TypeVar("T")]):
        """Stands for `pulumi.Output` in annotations."""


_PLAIN_TYPES = {str, bool, int, dict, list, type(None)}


def is_output(value: object) -> bool:
    # Asked of the type, since an Output has every attribute. A failed `hasattr` is slow, and most values are plain.
    return type(value) not in _PLAIN_TYPES and hasattr(type(value), "apply")


def when_resolved(compute: Callable[..., Any], *arguments: Any) -> Any:
    """`compute(*arguments)`, or an Output of it when there is an Output anywhere in the arguments."""
    waiting = [(path, value) for path, value in scalars_in(list(arguments)) if is_output(value)]
    if not waiting:
        return compute(*arguments)

    def finish(values: list[Any]) -> Any:
        known = copied(list(arguments))
        for (path, _), value in zip(waiting, values, strict=True):
            put(known, path, value)
        return compute(*known)

    outputs = [output for _, output in waiting]
    return type(outputs[0]).all(*outputs).apply(finish)


class NotKnown(Exception):
    """A rule needs a value or a fact that it cannot have. `fix` says how to supply it."""

    def __init__(self, what: str = "a value that it needs", fix: str = "") -> None:
        super().__init__(what)
        self.what, self.fix = what, fix


class Unknown:
    """Takes the place of a value that is not known. Any use raises, so no check can pass on it in silence."""

    def _refuse(self, *_: Any) -> NoReturn:
        raise NotKnown

    __bool__ = __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = __int__ = __index__ = __float__ = _refuse
    __str__ = __format__ = __len__ = __iter__ = __contains__ = __getitem__ = __add__ = __radd__ = _refuse

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise NotKnown

    def __repr__(self) -> str:
        return "UNKNOWN"


UNKNOWN: Any = Unknown()


def known(value: Any) -> Any:
    """Returns the value, or raises NotKnown. Call it before C code, such as a regular expression, gets the value."""
    if value is UNKNOWN or is_output(value):
        raise NotKnown
    return value
