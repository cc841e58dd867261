"""Pulumi's analyzer protocol.

`pulumi_policy` speaks it too, but decodes every resource once for each policy, and hides which values are secret.
Here each rule is a policy, a resource is decoded only if it matters, and all rules share one reading of it.

The generated stubs in `pulumi.runtime.proto` are undocumented, but `pulumi_policy` is built on the same ones, and
allows every Pulumi 3. Only this module imports them.
"""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import Any

import grpc
from google.protobuf.empty_pb2 import Empty
from google.protobuf.json_format import MessageToDict
from pulumi.runtime.proto import analyzer_pb2 as protocol
from pulumi.runtime.proto import analyzer_pb2_grpc, plugin_pb2

from pulumi_gpu_operator.core.rules import Pack

from .pack import PolicyPack, Violation
from .policies import SETTINGS
from .resource import Resource
from .settings import settings_schema

# The engine's own limit. It sends the whole stack as one message.
_MAX_MESSAGE_BYTES = 400 * 2**20


def serve(pack: Pack) -> None:
    """Runs a pack until the engine ends it. Call it from the pack's `__main__.py`."""
    server = grpc.server(ThreadPoolExecutor(4), options=[("grpc.max_receive_message_length", _MAX_MESSAGE_BYTES)])
    analyzer_pb2_grpc.add_AnalyzerServicer_to_server(Analyzer(pack), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    server.wait_for_termination()


class Analyzer(analyzer_pb2_grpc.AnalyzerServicer):
    def __init__(self, pack: Pack) -> None:
        self._pack, self._name, self._version = PolicyPack(pack), f"gpuop-{pack}", version("pulumi-gpu-operator")
        # An engine that lacks ConfigureStack tells a preview by this variable.
        self._pack.is_preview = os.environ.get("PULUMI_DRY_RUN") == "true"

    def GetPluginInfo(self, request: Any, context: Any) -> Any:
        return plugin_pb2.PluginInfo(version=self._version)

    def GetAnalyzerInfo(self, request: Any, context: Any) -> Any:
        info = protocol.AnalyzerInfo(name=self._name, version=self._version, supportsConfig=True)
        for name, policy in self._pack.policies.items():
            entry = info.policies.add(
                name=name,
                description=policy.description,
                enforcementLevel=policy.level.upper(),
                # Declared as resource policies, they would all be listed in an event for every resource.
                policy_type=protocol.POLICY_TYPE_STACK,
                remediation_steps=policy.fix,
                url=policy.source,
            )
            if name == SETTINGS:
                entry.configSchema.properties.update(settings_schema())
        return info

    def Configure(self, request: Any, context: Any) -> Any:
        given = request.policyConfig.items()
        levels = {name: protocol.EnforcementLevel.Name(config.enforcementLevel).lower() for name, config in given}
        self._pack.configure(levels, {name: MessageToDict(config.properties) for name, config in given})
        return Empty()

    def ConfigureStack(self, request: Any, context: Any) -> Any:
        self._pack.is_preview = request.dry_run
        return protocol.AnalyzerStackConfigureResponse()

    def Remediate(self, request: Any, context: Any) -> Any:
        # A silent edit of a driver's settings could drain nodes.
        return protocol.RemediateResponse()

    def Analyze(self, request: Any, context: Any) -> Any:
        return self._answer(self._pack.before_step(Resource.of(request)))

    def AnalyzeStack(self, request: Any, context: Any) -> Any:
        return self._answer(self._pack.after_all([Resource.in_stack(each) for each in request.resources]))

    def _answer(self, violations: Iterable[Violation]) -> Any:
        response = protocol.AnalyzeResponse()
        for violation in violations:
            response.diagnostics.add(
                policyName=violation.policy,
                policyPackName=self._name,
                policyPackVersion=self._version,
                description=self._pack.policies[violation.policy].description,
                message=violation.message,
                enforcementLevel=violation.level.upper(),
                urn=violation.urn,
            )
        return response
