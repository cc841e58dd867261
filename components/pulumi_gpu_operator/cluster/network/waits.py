"""The two points at which the next step has to wait for the Network Operator."""

import time
from collections.abc import Callable

from pulumi_gpu_operator.cluster.connection import Connection
from pulumi_gpu_operator.cluster.kinds import CRD_KIND, NIC_API, NIC_POLICY_KINDS
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.tree import get

_DRIVER_PODS = "nvidia.com/ofed-driver"
# A driver has 300 seconds to unload.
_UNLOAD_SECONDS = 420


def wait_for_address_kinds(connection: Connection, seconds: float) -> None:
    """The controller adds the CRDs of IPPool and CIDRPool as it deploys nvIpam."""

    def are_served() -> bool:
        crds = [connection.get(*CRD_KIND, f"{plural}.nv-ipam.nvidia.com") for plural in ("ippools", "cidrpools")]
        return all(get(crd, "status.acceptedNames.kind") for crd in crds)

    if not _comes_true(are_served, seconds):
        message = f"The Network Operator has not added the CRD of address pools in {seconds:g} seconds."
        raise refusal(Finding("not-ready", "error", (), message, "It needs `nvIpam`, and a node to run on."))


def wait_for_drivers_to_go(connection: Connection, namespace: str) -> None:
    """An operator that is removed while its driver pods end leaves their nodes labelled as waiting for a driver."""

    def are_gone() -> bool:
        policies = (item for kind in NIC_POLICY_KINDS for item in connection.list(NIC_API, kind))
        if any("ofedDriver" in item.get("spec", {}) for item in policies):
            # Someone else's policy keeps its drivers.
            return True
        return next(connection.list("v1", "Pod", namespace, labels=_DRIVER_PODS), None) is None

    if not _comes_true(are_gone, _UNLOAD_SECONDS):
        message = f"The Network Operator was not removed, since NIC driver pods are still ending in {namespace}."
        raise refusal(Finding("not-ready", "error", (), message, "Run the same command again once they have gone."))


def _comes_true(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(1)
    return True
