"""The pinned tools, each in a cached folder of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tools.toolchain import CACHE, ROOT, cached, find_go, fingerprint, run, say, version_in

NODE = "nodejs==22.22.0"
OLDEST_NODE = (22,)
HERE = Path(__file__).parent


def go(*arguments: str | Path, cwd: Path) -> None:
    command, env = find_go()
    run(command, *arguments, cwd=cwd, GOWORK="off", **env)


def go_build(module: Path, output: Path, *flags: str) -> None:
    # With the flags that the engine was built with, Go reuses the packages that it compiled then.
    go("build", "-trimpath", "-buildvcs=false", "-ldflags", "-s -w", *flags, "-o", output, ".", cwd=module)


def generator() -> Path:
    key = fingerprint(HERE / "generate.go", HERE / "go.mod", HERE / "go.sum")
    return cached("sdk-generator", key, lambda folder: go_build(HERE, folder / "generate")) / "generate"


def node() -> Path:
    """The Node.js on PATH if Pulumi's SDK supports it, or else one from conda-forge."""
    found = shutil.which("node")
    if found and version_in(subprocess.check_output([found, "--version"], text=True)) >= OLDEST_NODE:
        return Path(found)

    def install(folder: Path) -> None:
        say(f"installing {NODE} from conda-forge")
        installer = ROOT / "tools" / "toolchain_conda.py"
        run(sys.executable, "-I", installer, folder, CACHE / "conda", "--with-dependencies", NODE)

    return cached("node", fingerprint(NODE), install) / "bin" / "node"


def npm(*arguments: str, cwd: Path) -> None:
    run("npm", *arguments, cwd=cwd, PATH=os.pathsep.join([str(node().parent), *os.get_exec_path()]))


def node_modules() -> Path:
    pins = [HERE / "package.json", HERE / "package-lock.json"]

    def install(folder: Path) -> None:
        for pin in pins:
            shutil.copy(pin, folder)
        npm("ci", "--ignore-scripts", "--no-audit", "--no-fund", cwd=folder)

    return cached("node-modules", fingerprint(*pins), install) / "node_modules"
