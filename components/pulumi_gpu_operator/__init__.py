"""Run NVIDIA's GPU Operator from typed Python with Pulumi.

`__init__.pyi` lists the public names. Each is imported on first use, so a program loads only the products and clouds
that it names, and the command starts without Pulumi.
"""

from functools import cache
from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name not in _modules_by_name():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_modules_by_name()[name]), name)


def __dir__() -> list[str]:
    return list(_modules_by_name())


@cache
def _modules_by_name() -> dict[str, str]:
    import ast
    from pathlib import Path

    stub = ast.parse(Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    imports = (statement for statement in stub.body if isinstance(statement, ast.ImportFrom))
    return {each.name: f"{__name__}.{statement.module}" for statement in imports for each in statement.names}
