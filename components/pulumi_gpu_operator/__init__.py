"""Run NVIDIA's GPU Operator from typed Python with Pulumi.

`__init__.pyi` lists the public names. Each is imported on first use, so a program loads only the products and clouds
that it names, and the command starts without Pulumi.
"""

import sys
from importlib import import_module
from typing import Any

from .core.public_names import modules_by_name


def __getattr__(name: str) -> Any:
    if name not in modules_by_name():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if "pulumi" in sys.modules:
        from .resources.start_up import prepare_program

        prepare_program()
    return getattr(import_module(modules_by_name()[name], __name__), name)


def __dir__() -> list[str]:
    return list(modules_by_name())
