"""`module.py:NAME`: the arguments that a Python program has in a variable. Reading them runs the module."""

import ast
import runpy
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from pulumi_gpu_operator.core.deferred import UNKNOWN, is_output
from pulumi_gpu_operator.core.findings import ConfigError, refusal
from pulumi_gpu_operator.core.tree import map_scalars
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

from .documents import read_named
from .source import Source


def read_value(file: str, name: str) -> Source:
    _, code = read_named(file)
    variables = _run(file)
    source = Source(None, file, _line_of(name, code))
    if name not in variables:
        raise source.unreadable(f"Has no variable `{name}`.")
    value = variables[name]
    kind = "GpuOperator" if isinstance(value, GpuOperatorArgs | Mapping) else "NetworkOperator"
    if kind == "NetworkOperator" and not _is_for_network(value):
        raise source.unreadable(f"`{name}` must be a GpuOperatorArgs, a map of its arguments or a NetworkOperatorArgs.")
    try:
        tree = (GpuOperatorArgs.from_tree(dict(value)) if isinstance(value, Mapping) else value).tree()
    except ConfigError as error:
        raise refusal(*(source.at(finding.at).place(finding) for finding in error.findings)) from None
    tree = map_scalars(tree, lambda scalar: UNKNOWN if is_output(scalar) else scalar)
    return Source({"kind": kind, **tree}, file, source.line)


def _is_for_network(value: object) -> bool:
    from pulumi_gpu_operator.network.model.args import NetworkOperatorArgs

    return isinstance(value, NetworkOperatorArgs)


def _run(file: str) -> dict[str, Any]:
    try:
        # What the module prints must not get into the command's result.
        with _importing_from(Path(file).resolve().parent), redirect_stdout(sys.stderr):
            return runpy.run_path(file)
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        place = Source(None, file, error.lineno if isinstance(error, SyntaxError) else next(reversed(lines), None))
        if isinstance(error, ConfigError):
            raise refusal(*(place.at(finding.at).place(finding) for finding in error.findings)) from None
        # The exception's own text may quote a secret.
        fix = "Keep the arguments in a module that runs without Pulumi's engine."
        raise place.unreadable(f"Raises {type(error).__name__} when it is run.", fix) from None


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Forgets the folder's modules afterwards, since another revision of the program has the same names."""
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in sys.modules.keys() - before:
            top = name.partition(".")[0]
            if (folder / top).is_dir() or (folder / f"{top}.py").is_file():
                del sys.modules[name]


def _line_of(name: str, code: bytes) -> int | None:
    names = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name))
    return next((node.lineno for node in names if node.id == name and isinstance(node.ctx, ast.Store)), None)
