"""Where settings enter the code. The rest is worked out by following assignments, loops and calls from these."""

from .places import TOP, Place, items_of
from .values import Values, just

EVERYTHING = just(TOP)

TYPES: dict[str, Values] = {
    "ResolvedPool": items_of("pools"),
    "ResolvedDriver": items_of("nvidiaDrivers"),
}
"""Annotations that say which settings a value holds."""

# The template of an NVIDIADriver reads that object's settings under `driver`.
_WITH_NVIDIA_DRIVER = just(Place("object", TOP.name, {"driver": items_of("nvidiaDrivers")}))

HOLDERS: dict[tuple[str, str], Values] = {
    ("Config", "values"): EVERYTHING,
    ("Config", "given"): EVERYTHING,
    ("Site", "values"): EVERYTHING | _WITH_NVIDIA_DRIVER,
    ("PodTemplate", "values"): EVERYTHING | _WITH_NVIDIA_DRIVER,
    ("Reading", "tree"): EVERYTHING,
    ("Reading", "implied"): EVERYTHING,
    ("deployed", "values"): EVERYTHING,
}
"""What an attribute of a class, or a parameter of a function, holds where its annotation is only `Tree`."""

PATH_ARGUMENTS = {"Problem": 0, "Finding": 2}
"""Classes whose argument `at` is a path from the top, with that argument's position."""
