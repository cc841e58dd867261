"""Installs conda-forge packages: toolchain_conda.py PREFIX DOWNLOAD_CACHE [--with-dependencies] NAME==VERSION...

Dependencies are left out unless they are asked for. Most of the packages are self-contained Go programs, and what
those ask for (an old Pulumi CLI, another Python) would shadow ours.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def newest_build(gateway: rattler.Gateway, package: str) -> rattler.RepoDataRecord:
    sources = await gateway.query(["conda-forge"], ["linux-64"], [package], recursive=False)
    builds = [record for source in sources for record in source]
    if not builds:
        raise LookupError(f"conda-forge has no {package}")
    return max(builds, key=lambda record: (record.build_number, str(record.build)))


async def install(prefix: Path, cache: Path, packages: list[str]) -> None:
    gateway = rattler.Gateway(cache_dir=cache / "repodata")
    if packages[0] == "--with-dependencies":
        this_machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], packages[1:], gateway=gateway, virtual_packages=this_machine)
    else:
        records = [await newest_build(gateway, package) for package in packages]
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    # Skip the interpreter's shutdown, so that it cannot race with rattler's native threads.
    os._exit(0)
