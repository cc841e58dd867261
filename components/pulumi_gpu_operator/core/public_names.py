"""Reads the package's public names from its stub, which is the one list of them."""

from functools import cache


@cache
def modules_by_name() -> dict[str, str]:
    """The module of each name, relative to the package."""
    # Every command imports this module, and `--help` needs neither of these.
    import ast
    from pathlib import Path

    stub = ast.parse((Path(__file__).parents[1] / "__init__.pyi").read_text(encoding="utf-8"))
    imports = (statement for statement in stub.body if isinstance(statement, ast.ImportFrom))
    return {each.name: f".{statement.module}" for statement in imports for each in statement.names}
