"""What the functions and methods that move settings about do, for those whose source is not followed."""

from .lookups import Lookups
from .values import NOTHING, Row, Values, as_paths, bag, elements, entries, just, union

_RETURN_THEIR_ARGUMENT = {"known", "copied", "without_empty", "map_scalars", "dict", "str", "tuple", "as_written"}
_KEEP_THE_ITEMS = {"list", "set", "frozenset", "sorted", "reversed", "iter", "chain"}


def call_function(lookups: Lookups, name: str, arguments: list[Values]) -> Values | None:
    """The result, or None for a function that is not described here."""
    first, second, third, *_ = *arguments, NOTHING, NOTHING, NOTHING
    match name:
        case "get" | "value_at" | "remove":
            return lookups.path(first, second) | third
        case "put":
            lookups.store(lookups.path(first, second), third)
            return NOTHING
        case "pick":
            lookups.key(first, elements(second))
            return first
        case "merge":
            layers = union(arguments)
            lookups.store(layers, layers)
            return layers
        case "split_path":
            return as_paths(first)
        case "enumerate":
            return bag(just(Row((NOTHING, elements(first)))))
        case "zip":
            return bag(just(Row(tuple(map(elements, arguments)))))
        case "next":
            return elements(first) | second
        case "filter":
            return bag(elements(second))
        case "cast":
            return second
    if name in _KEEP_THE_ITEMS:
        return bag(elements(union(arguments)))
    return first if name in _RETURN_THEIR_ARGUMENT else None


def call_method(lookups: Lookups, owner: Values, name: str, arguments: list[Values]) -> Values:
    """The result of a method of a dict or list."""
    first, second, *_ = *arguments, NOTHING, NOTHING
    match name:
        case "get" | "pop" | "setdefault":
            return lookups.key(owner, first) | second
        case "items":
            return bag(frozenset(map(Row, entries(owner))))
        case "keys":
            return bag(elements(owner))
        case "values":
            return bag(union(value for _, value in entries(owner)))
        case "update":
            lookups.store(owner, first)
        case "append" | "insert":
            lookups.store(elements(owner), union(arguments))
    return NOTHING
