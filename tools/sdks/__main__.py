"""Compiles a TypeScript or Go project in place, and prints the command that runs it, as JSON.

Usage: python -m tools.sdks FOLDER

This does what `pulumi package add` and the language's host would, but with pinned dependencies. It changes the folder,
so give it a copy.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from pulumi_gpu_operator.resources.plugin import Plugin

from .install import HERE, generator, go_build, node, node_modules, npm


def compile_typescript(project: Path) -> list[Path]:
    modules = project / "node_modules"
    modules.mkdir()
    for installed in node_modules().iterdir():
        (modules / installed.name).symlink_to(installed)
    for name, source in json.loads((project / "package.json").read_text())["dependencies"].items():
        if source.startswith("file:"):
            sdk = project / source.removeprefix("file:")
            (modules / json.loads((sdk / "package.json").read_text())["name"]).symlink_to(sdk)
            npm("run", "postinstall", cwd=modules / name)
    npm("exec", "--no", "tsc", cwd=project)
    return [node(), modules / "@pulumi/pulumi/cmd/run"]


def compile_go(project: Path) -> list[Path]:
    # In place of `go mod tidy`, which would pin nothing.
    _, keyword, requirements = (HERE / "go.mod").read_text().partition("\nrequire")
    with (project / "go.mod").open("a") as go_mod:
        go_mod.write(keyword + requirements)
    shutil.copy(HERE / "go.sum", project)
    # The SDK has some 60,000 lines, and optimising them would take longer than the test.
    go_build(project, project / "program", "-gcflags=pulumi-gpu-operator/...=-N -l")
    return [project / "program"]


def main(project: Path) -> None:
    runtime = yaml.safe_load((project / "Pulumi.yaml").read_text())["runtime"]
    subprocess.run([generator(), runtime, project / "sdks" / "gpuop"], input=Plugin().schema, text=True, check=True)
    command = compile_go(project) if runtime == "go" else compile_typescript(project)
    print(json.dumps([str(word) for word in command]))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
