"""The Network Operator's own Deployment."""

from typing import Annotated

from pydantic import Field

from pulumi_gpu_operator.core.kubernetes.pods import Resources
from pulumi_gpu_operator.core.kubernetes.scheduling import Affinity, Toleration
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import SENSITIVE
from pulumi_gpu_operator.core.model.scalars import HostPath, Labels, Namespace, PlainText, Reference, Text

from .containers import NetworkImage


class WebhookCertificate(Model):
    """Your own certificate for the webhook's Service, in PEM form."""

    ca_crt: Text
    """The authority that signed it."""
    tls_crt: Text
    """The certificate."""
    tls_key: Annotated[Text, SENSITIVE]
    """Its private key."""


class AdmissionController(Model):
    """The webhook that refuses invalid policies and networks."""

    enabled: bool | None = None
    """Deploy it."""
    use_cert_manager: bool | None = None
    """Have cert-manager issue its certificate."""
    certificate: WebhookCertificate | None = None


class NicDriverInitContainer(NetworkImage):
    """The NIC driver's init container. Its tag follows the release, and a change replaces every driver pod."""

    enable: bool | None = None
    """Run it. `safeLoad` needs it."""


class OperatorDriverSettings(Model):
    """What the operator itself adds to every NIC driver's pod."""

    init_container: NicDriverInitContainer | None = None


class MaintenanceRequests(Model):
    """Leaves drains to NVIDIA's Maintenance Operator, which you install yourself."""

    use_requestor: bool | None = None
    """Ask it for each node whose NIC driver is upgraded."""
    requestor_id: Annotated[PlainText | None, Field(alias="requestorID")] = None
    """The name under which to ask."""
    node_maintenance_name_prefix: PlainText | None = None
    """What the requests' names start with."""
    node_maintenance_namespace: Namespace | None = None
    """Where the requests go."""
    use_drain_controller_requestor: bool | None = None
    """Also ask it for the nodes that the SR-IOV operator drains."""
    drain_controller_requestor_id: Annotated[PlainText | None, Field(alias="drainControllerRequestorID")] = None
    """The name under which to ask for those."""


class PlacedController(Model):
    """Where a controller's pod runs, and what its objects are called."""

    node_selector: Labels | None = None
    """Labels of the nodes that it may run on. `infrastructure` adds its own."""
    tolerations: list[Toleration] | None = None
    """The taints that it tolerates. `infrastructure` adds its own."""
    affinity: Affinity | None = None
    image_pull_secrets: list[Reference] | None = None
    """Names of Secrets, in its namespace, that give access to the registry."""
    name_override: PlainText | None = None
    """Takes the place of the chart's name in names and labels."""
    fullname_override: PlainText | None = None
    """The whole name of its Deployment, account and roles."""


class NetworkController(PlacedController, NetworkImage):
    """The Network Operator's controller."""

    enabled: bool | None = None
    """False creates only the policies and networks, for an operator that something else installs."""
    resources: Resources | None = None
    cni_bin_directory: HostPath | None = None
    """Where the container runtime looks for CNI programs."""
    cni_network_directory: HostPath | None = None
    """Where it looks for CNI configuration."""
    use_dtk: Annotated[bool | None, Field(alias="useDTK")] = None
    """On OpenShift, compile the NIC driver in the Driver Toolkit."""
    admission_controller: AdmissionController | None = None
    ofed_driver: OperatorDriverSettings | None = None
    maintenance_operator: MaintenanceRequests | None = None
