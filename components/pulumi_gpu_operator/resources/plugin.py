"""Serves the components to Pulumi programs in other languages."""

import asyncio
import json
import sys
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import pulumi
import pulumi.provider

import pulumi_gpu_operator
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.model.base import camel_case
from pulumi_gpu_operator.core.tree import int_if_whole, map_scalars

from .declarations import args_of, outputs_of
from .gate import Gates
from .plugin_server import serve
from .start_up import collect_garbage_rarely


class Plugin(pulumi.provider.Provider):
    def __init__(self) -> None:
        self.version = version("pulumi-gpu-operator")

    @property
    def schema(self) -> str:  # type: ignore[override]
        """Made only when the engine asks for it."""
        from .package_schema import package_schema

        return json.dumps(package_schema(str(self.version)))

    def construct(
        self, name: str, resource_type: str, inputs: pulumi.Inputs, options: pulumi.ResourceOptions | None = None
    ) -> pulumi.provider.ConstructResult:
        component: Any = getattr(pulumi_gpu_operator, resource_type.rpartition(":")[2])
        try:
            args = args_of(component).from_tree(map_scalars(dict(inputs), int_if_whole))
            resource = component(name, args, options)
        except ConfigError as error:
            errors: Any = [
                {"property_path": finding.path, "reason": f"{finding.message} {finding.fix} [{finding.rule}]"}
                for finding in error.findings
            ]
            raise pulumi.InputPropertiesError("The configuration cannot work", errors) from None
        state = {camel_case(output): getattr(resource, output) for output in outputs_of(component)}
        return pulumi.provider.ConstructResult(resource.urn, state)


def main() -> None:
    collect_garbage_rarely()
    Gates.served_by_plugin = True
    with suppress(KeyboardInterrupt):
        asyncio.run(serve(Plugin(), sys.argv[1:]))
