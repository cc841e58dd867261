"""The plugin's gRPC server. Besides making components, it stands in for Pulumi's dynamic provider.

That one runs whichever `python3` is on PATH, which for a program in another language need not have this library.
The SDK's `pulumi.provider.main` serves components only, so this extends the class behind it.
"""

import argparse
import asyncio
from typing import Any

import grpc
import pulumi
import pulumi.provider
from google.protobuf import empty_pb2, json_format
from pulumi.provider.server import ProviderServicer
from pulumi.runtime import proto, rpc
from pulumi.runtime.proto import provider_pb2_grpc

from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import Tree, pick

from .gate_providers import OWN_OUTPUTS, AnchorProvider, GateProvider

_MESSAGE_BYTES = 400 * 1024 * 1024


class _Servicer(ProviderServicer):
    async def Construct(self, request: Any, context: Any) -> Any:
        try:
            return await super().Construct(request, context)
        except ConfigError as error:
            # It comes from an Output. gRPC would call it unexpected, and name its class.
            await context.abort(grpc.StatusCode.UNKNOWN, str(error))

    async def Check(self, request: Any, context: Any) -> Any:
        _provider(request).check(_plain(request.olds), _plain(request.news))
        return proto.CheckResponse(inputs=request.news)

    async def Diff(self, request: Any, context: Any) -> Any:
        diff = _provider(request).diff(request.id, _plain(request.olds), _plain(request.news))
        changes = proto.DiffResponse.DIFF_SOME if diff.changes else proto.DiffResponse.DIFF_NONE
        return proto.DiffResponse(
            changes=changes, replaces=diff.replaces, deleteBeforeReplace=bool(diff.delete_before_replace)
        )

    async def Create(self, request: Any, context: Any) -> Any:
        created = await _call(context, _provider(request).create, _plain(request.properties))
        return proto.CreateResponse(id=created.id, properties=_with_outputs(request.properties, created.outs))

    async def Update(self, request: Any, context: Any) -> Any:
        updated = await _call(
            context, _provider(request).update, request.id, _plain(request.olds), _plain(request.news)
        )
        return proto.UpdateResponse(properties=_with_outputs(request.news, updated.outs))

    async def Delete(self, request: Any, context: Any) -> Any:
        await _call(context, _provider(request).delete, request.id, _plain(request.properties))
        return empty_pb2.Empty()

    async def Read(self, request: Any, context: Any) -> Any:
        return proto.ReadResponse(id=request.id, properties=request.properties, inputs=request.inputs)


async def serve(provider: pulumi.provider.Provider, arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description="A Pulumi plugin. Pulumi runs it.")
    parser.add_argument("engine")
    parser.add_argument("--tracing")
    engine = parser.parse_known_args(arguments)[0].engine
    server = grpc.aio.server(options=[("grpc.max_receive_message_length", _MESSAGE_BYTES)])
    provider_pb2_grpc.add_ResourceProviderServicer_to_server(_Servicer(provider, arguments, engine), server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(port, flush=True)
    await server.wait_for_termination()


def _provider(request: Any) -> AnchorProvider | GateProvider:
    return AnchorProvider() if request.type.endswith(":Anchor") else GateProvider()


def _plain(properties: Any) -> Tree:
    """As a dynamic provider gets them: secrets are in the clear, and what is unknown is not a string."""
    values = {key: rpc.unwrap_rpc_secret(value) for key, value in json_format.MessageToDict(properties).items()}
    return {key: pulumi.UNKNOWN if value == rpc.UNKNOWN else value for key, value in values.items()}


def _with_outputs(inputs: Any, outputs: Tree) -> Any:
    """The inputs as they came, so that a secret stays one."""
    inputs.update(pick(outputs, OWN_OUTPUTS))
    return inputs


async def _call(context: Any, step: Any, *arguments: Any) -> Any:
    try:
        return await asyncio.to_thread(step, *arguments)
    except RuntimeError as error:
        await context.abort(grpc.StatusCode.UNKNOWN, str(error))
