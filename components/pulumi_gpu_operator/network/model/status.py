"""What the operator reports. Only the CRDs are made from these."""

from typing import Literal

from pulumi_gpu_operator.core.model.base import Model


class AppliedState(Model):
    name: str
    state: Literal["ready", "notReady", "ignore", "error"]
    message: str | None = None


class PolicyStatus(Model):
    state: Literal["ignore", "notReady", "ready", "error"]
    reason: str | None = None
    applied_states: list[AppliedState] | None = None


class NetworkStatus(Model):
    state: Literal["notReady", "ready", "error"]
    reason: str | None = None


class MacvlanStatus(NetworkStatus):
    macvlan_network_attachment_def: str | None = None


class IpoibStatus(NetworkStatus):
    ipoib_network_attachment_def: str | None = None


class HostDeviceStatus(NetworkStatus):
    host_device_network_attachment_def: str | None = None
    applied_states: list[AppliedState] | None = None


class AttachmentSpec(Model):
    """A network as Multus reads it."""

    config: str | None = None
