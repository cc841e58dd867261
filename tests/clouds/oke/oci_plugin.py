"""Stands in for the OCI provider: it records add-ons and pools in the folder that is its argument, and calls nothing.

An add-on ends in NEEDS_ATTENTION while the folder has a file named `<add-on>.broken`.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from google.protobuf.empty_pb2 import Empty
from pulumi.runtime.proto import plugin_pb2, provider_pb2, provider_pb2_grpc

FOLDER = Path(sys.argv[1])


def name_of(resource):
    return resource["addonName" if "addonName" in resource else "name"]


def record(action, resource):
    with (FOLDER / "calls").open("a") as calls:
        calls.write(f"{action} {name_of(resource)}\n")


def installed(addon):
    broken = (FOLDER / f"{name_of(addon)}.broken").exists()
    errors = [{"code": "CrashLoop", "message": "The operator does not start."}] * broken
    addon.update({"state": "NEEDS_ATTENTION" if broken else "ACTIVE", "addonErrors": errors})
    addon.update({"currentInstalledVersion": addon["version"] if "version" in addon else "v1"})  # noqa: SIM401
    return addon


class Oci(provider_pb2_grpc.ResourceProviderServicer):
    def GetPluginInfo(self, request, context):
        return plugin_pb2.PluginInfo()

    def Configure(self, request, context):
        return provider_pb2.ConfigureResponse()

    def Invoke(self, request, context):
        if not (FOLDER / "kubeconfig").exists():
            context.abort(grpc.StatusCode.PERMISSION_DENIED, "NotAuthorizedOrNotFound")
        response = provider_pb2.InvokeResponse()
        getattr(response, "return").update({"content": (FOLDER / "kubeconfig").read_text()})
        return response

    def Check(self, request, context):
        return provider_pb2.CheckResponse(inputs=request.news)

    def Diff(self, request, context):
        return provider_pb2.DiffResponse()

    def Create(self, request, context):
        record("create", request.properties)
        return provider_pb2.CreateResponse(id=request.name, properties=installed(request.properties))

    def Update(self, request, context):
        record("update", request.news)
        return provider_pb2.UpdateResponse(properties=installed(request.news))

    def Delete(self, request, context):
        record("delete", request.properties)
        return Empty()


server = grpc.server(ThreadPoolExecutor(4))
provider_pb2_grpc.add_ResourceProviderServicer_to_server(Oci(), server)
print(server.add_insecure_port("127.0.0.1:0"), flush=True)
server.start()
server.wait_for_termination()
