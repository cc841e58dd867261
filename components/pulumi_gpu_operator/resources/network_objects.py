"""What the Network Operator's objects need beyond being registered in order."""

import pulumi

from pulumi_gpu_operator.cluster.kinds import NIC_POLICY_KINDS
from pulumi_gpu_operator.cluster.network.waits import wait_for_address_kinds
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.network.render.names import full_name

from .hooks import hooks, in_thread
from .objects import Adjustment, Draft
from .provider import ProviderCluster

_ADDRESS_SECONDS = 600


def adapt_network_objects(config: Config, cluster: ProviderCluster) -> Adjustment:
    has_webhook = config["networkOperator.operator.admissionController.enabled"]

    async def await_address_kinds(_: pulumi.ResourceHookArgs) -> None:
        if connection := await cluster.connection():
            await in_thread(wait_for_address_kinds, connection, config["wait.timeoutSeconds"] or _ADDRESS_SECONDS)

    def adjust(draft: Draft) -> None:
        if draft.kind in NIC_POLICY_KINDS:
            # In the foreground, the operator could make the operands anew as fast as they were deleted.
            draft.annotate({"pulumi.com/deletionPropagationPolicy": "background"})
        elif draft.kind in ("IPPool", "CIDRPool"):
            draft.add(hooks=pulumi.ResourceHookBinding(before_create=hooks("addresses", await_address_kinds)))
        elif draft.kind == "HostDeviceNetwork":
            # The operator would leave the old NetworkAttachmentDefinition behind.
            draft.add(replace_on_changes=["spec.networkNamespace"], delete_before_replace=True)
        elif has_webhook and (draft.kind, draft.name) == ("Deployment", full_name(config["networkOperator"])):
            # Its webhook refuses every policy until its pod runs.
            draft.annotate({"pulumi.com/skipAwait": "false"})

    return adjust
