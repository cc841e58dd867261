"""The releases that a repository has added, as they are at each revision."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pulumi_gpu_operator.core.catalog import ADDED_FOLDER, ADDED_FOLDER_VARIABLE
from pulumi_gpu_operator.core.findings import ConfigError, refusal
from pulumi_gpu_operator.formats.read.installs.files import joined

from .snapshot import Snapshot, folders_above


def release_files(files: Snapshot, install_file: str) -> list[str]:
    """Those in the nearest folder of releases above an install."""
    listings = (files.names_in(joined(folder, ADDED_FOLDER)) for folder in folders_above(install_file))
    return next(filter(None, listings), [])


@contextmanager
def releases_of(install_file: str, *revisions: Snapshot) -> Iterator[None]:
    """Makes them the added releases, unless the user has chosen a folder. A later revision's file wins."""
    if os.environ.get(ADDED_FOLDER_VARIABLE):
        yield
        return
    with tempfile.TemporaryDirectory() as folder:
        origins: dict[str | None, str] = {}
        for files in revisions:
            for name, data in ((name, files.read(name)) for name in release_files(files, install_file)):
                if data is not None:
                    copy = Path(folder, Path(name).name)
                    copy.write_bytes(data)
                    origins[str(copy)] = name
        os.environ[ADDED_FOLDER_VARIABLE] = folder
        try:
            yield
        except ConfigError as error:
            raise refusal(*(replace(f, file=origins.get(f.file, f.file)) for f in error.findings)) from None
        finally:
            del os.environ[ADDED_FOLDER_VARIABLE]
