"""The arguments of a Python program, which is run only where the user has named it."""

import tempfile
from dataclasses import replace
from pathlib import Path

from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.formats.read.installs import GPU_OPERATOR, Install
from pulumi_gpu_operator.formats.read.installs.files import folder_of
from pulumi_gpu_operator.formats.read.python_value import read_value

from .snapshot import Snapshot, is_within
from .unread import unreadable_install


def program_install(files: Snapshot, file: str, variable: str) -> Install | None:
    """Runs the module in a copy of its folder. None where the revision has no such module."""
    code = files.read(file)
    if code is None:
        return None
    with tempfile.TemporaryDirectory() as scratch:
        for name, data in files.read_all(name for name in files.entries if is_within(name, [folder_of(file)])):
            # Git can be made to store any name, even one with `..` in it.
            if files.resolve(name):
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).write_bytes(data)
        try:
            source = read_value(str(Path(scratch, file)), variable)
        except ConfigError as error:
            return unreadable_install(GPU_OPERATOR, file, code, (replace(f, file=file) for f in error.findings))
    return Install(
        GPU_OPERATOR, "python", file, variable, objects=(replace(source, file=file),), files=frozenset([file])
    )
