"""Stands in for Pulumi's hosts for Node.js and Go, which no package registry serves. It runs a compiled program."""

import json
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import grpc
from pulumi.runtime.proto import language_pb2, language_pb2_grpc, plugin_pb2


class _Host(language_pb2_grpc.LanguageRuntimeServicer):
    def __init__(self, command: list[str], folder: Path) -> None:
        self._command, self._folder = command, folder

    def About(self, request: Any, context: Any) -> Any:
        return language_pb2.AboutResponse()

    def GetPluginInfo(self, request: Any, context: Any) -> Any:
        return plugin_pb2.PluginInfo()

    def GetRequiredPackages(self, request: Any, context: Any) -> Any:
        # The real hosts read this from the generated SDK.
        plugin = plugin_pb2.PackageDependency(kind="resource", name="gpuop", version=version("pulumi-gpu-operator"))
        return language_pb2.GetRequiredPackagesResponse(packages=[plugin])

    def Run(self, request: Any, context: Any) -> Any:
        run = {
            "engine": request.args[0],
            "monitor": request.monitor_address,
            "organization": request.organization,
            "project": request.project,
            "stack": request.stack,
        }
        # Go's SDK reads these from the environment, and that of Node.js from its arguments.
        env = {f"PULUMI_{key.upper()}": value for key, value in run.items()} | {
            "PULUMI_DRY_RUN": json.dumps(request.dryRun),
            "PULUMI_CONFIG": json.dumps(dict(request.config)),
            "PULUMI_CONFIG_SECRET_KEYS": json.dumps(list(request.configSecretKeys)),
        }
        flags = [f"--{key}={value}" for key, value in run.items()]
        if request.dryRun:
            flags.append("--dry-run")
        command = [*self._command, *flags, "bin"]
        process = subprocess.run(command, cwd=self._folder, env=env, capture_output=True, text=True)
        failure = f"The program ended with status {process.returncode}.\n{process.stdout}{process.stderr}"
        return language_pb2.RunResponse(error=failure if process.returncode else "")


@contextmanager
def serve(command: list[str], folder: Path) -> Iterator[str]:
    """Yields the flag that makes `pulumi up` or `preview` run the command in place of the project's own program."""
    server = grpc.server(ThreadPoolExecutor(2))
    language_pb2_grpc.add_LanguageRuntimeServicer_to_server(_Host(command, folder), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"--client=127.0.0.1:{port}"
    finally:
        server.stop(grace=None)
