"""A managed node pool of OKE."""

import re
import shlex
from functools import partial
from typing import Any

import pulumi

from pulumi_gpu_operator.clouds.resolve import oke_cluster_id
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.tree import Tree, without_empty
from pulumi_gpu_operator.fleet.clouds import starting_size

from .pool import CheckedPool, GpuNodePool, in_base64

# Such as Oracle-Linux-8.10-Gen2-GPU-2025.08.31-0-OKE-1.34.1-1191.
_GPU_IMAGE = re.compile(
    r"Oracle-Linux-(?P<os>[\d.]+)-.*GPU.*-(?P<date>\d{4}[\d.]+)-\d+-OKE-(?P<kubernetes>[\d.]+)(-(?P<build>\d+))?"
)

# User data replaces OKE's own script, so it must join the node too. Newer images bring a command for that.
_CLOUD_INIT = """\
#!/bin/bash
set -euo pipefail
if [ -x /usr/libexec/oci-growfs ]; then /usr/libexec/oci-growfs -y || true; fi
{startup}
if command -v oke >/dev/null; then
  oke bootstrap{flags}
else
  curl --fail --retry 10 --retry-connrefused -H 'Authorization: Bearer Oracle' \\
    http://169.254.169.254/opc/v2/instance/metadata/oke_init_script | base64 --decode >/var/run/oke-init.sh
  bash /var/run/oke-init.sh{flags}
fi
"""


class OkeGpuNodePool(GpuNodePool):
    """GPU nodes in a cluster of Oracle's Kubernetes Engine."""

    type_token = "gpuop:index:OkeGpuNodePool"
    cloud = "oke"

    autoscaler_nodes: pulumi.Output[str | None]
    """Where the pool autoscales, its entry for the `nodes` argument of OKE's ClusterAutoscaler add-on."""

    def _create(self, name: str, module: Any, chosen: CheckedPool) -> Any:
        own, tags = chosen.own, chosen.cloud.get("tags")
        cluster_id = oke_cluster_id(chosen.config, chosen.pool)
        image_id, version = self._image(module, chosen, cluster_id)
        taints = [f"--register-with-taints={','.join(chosen.taints)}"] if chosen.taints else []
        kubelet_args = " ".join([*taints, *own.get("kubeletArgs", [])])
        pool = module.containerengine.NodePool(
            name,
            name=chosen.pool["name"],
            cluster_id=cluster_id,
            compartment_id=own["compartmentId"],
            kubernetes_version=version,
            node_shape=chosen.shape,
            node_source_details={
                "source_type": "IMAGE",
                "image_id": image_id,
                "boot_volume_size_in_gbs": str(chosen.disk_size),
            },
            node_config_details=_node_config(chosen),
            initial_node_labels=[{"key": key, "value": value} for key, value in sorted(chosen.labels.items())],
            node_metadata=without_empty(
                {
                    "user_data": when_resolved(_cloud_init, kubelet_args, own.get("startupScript", "")),
                    # The autoscaler learns the taints of an empty pool from this key.
                    "kubelet-extra-args": kubelet_args,
                }
            ),
            ssh_public_key=own.get("sshPublicKey"),
            freeform_tags=tags,
            opts=self._options(chosen, "nodeConfigDetails.size"),
        )
        self.autoscaler_nodes = pool.id.apply(lambda ocid: chosen.bounds and "{}:{}:{}".format(*chosen.bounds, ocid))
        return pool

    def _outputs(self) -> Tree:
        return {**super()._outputs(), "autoscalerNodes": self.autoscaler_nodes}

    def _image(self, module: Any, chosen: CheckedPool, cluster_id: Any) -> tuple[Any, Any]:
        """The image's OCID, and the nodes' version of Kubernetes."""
        own = chosen.own
        version = own.get("kubernetesVersion", chosen.config["cluster.kubernetesVersion"] or "")
        if "imageId" in own:
            return own["imageId"], when_resolved(_full_version, version)
        options = module.containerengine.get_node_pool_option_output(
            node_pool_option_id=cluster_id,
            compartment_id=own["compartmentId"],
            opts=pulumi.InvokeOptions(parent=self),
        )
        found = options.apply(lambda listed: when_resolved(partial(_newest_image, chosen, listed.sources), version))
        return found[0], found[1]


def _full_version(version: str) -> str | None:
    """With less than a whole version, OKE takes the control plane's."""
    parts = numbers(version)
    return "v" + ".".join(map(str, parts)) if len(parts) == 3 else None


def _newest_image(chosen: CheckedPool, sources: list[Any], version: str) -> list[str]:
    wanted = {"kubernetes": numbers(version), "os": numbers(chosen.pool.get("os", "").removeprefix("ol"))}
    found = [
        ([numbers(match[part] or "") for part in ("kubernetes", "os", "date", "build")], source.image_id, match)
        for source in sources
        if (match := _GPU_IMAGE.fullmatch(source.source_name)) and ("aarch64" in source.source_name) == chosen.is_arm
        if wanted["kubernetes"] and all(numbers(match[part])[: len(start)] == start for part, start in wanted.items())
    ]
    if not found:
        message = (
            f"Oracle lists no GPU image for the pool `{chosen.pool['name']}` with its Kubernetes version and `os`."
        )
        fix = "Set `cloud.oke.imageId`, or see `oci ce node-pool-options get --node-pool-option-id all`."
        raise refusal(Finding("no-node-image", "error", ("pools",), message, fix))
    _, image_id, match = max(found, key=lambda entry: entry[:2])
    return [image_id, f"v{match['kubernetes']}"]


def _node_config(chosen: CheckedPool) -> Tree:
    own, preemptible = chosen.own, {"preemption_action": {"type": "TERMINATE", "is_preserve_boot_volume": False}}
    placement = {
        "subnet_id": own["subnetId"],
        "capacity_reservation_id": chosen.cloud.get("reservation"),
        "preemptible_node_config": preemptible if chosen.cloud.get("spot") else None,
    }
    pods = {
        "cni_type": "OCI_VCN_IP_NATIVE",
        "pod_subnet_ids": own.get("podSubnetIds"),
        "pod_nsg_ids": own.get("podNsgIds"),
        "max_pods_per_node": own.get("maxPodsPerNode"),
    }
    details = {
        "size": starting_size(chosen.pool),
        "placement_configs": [
            {"availability_domain": ad, **without_empty(placement)} for ad in own["availabilityDomains"]
        ],
        "compute_cluster_id": own.get("computeClusterId"),
        "nsg_ids": own.get("nsgIds"),
        "node_pool_pod_network_option_details": without_empty(pods) if "podSubnetIds" in own else None,
        "freeform_tags": chosen.cloud.get("tags"),
    }
    return without_empty(details)


def _cloud_init(kubelet_args: str, startup_script: str) -> str:
    flags = f" --kubelet-extra-args {shlex.quote(kubelet_args)}" if kubelet_args else ""
    startup = f"bash -c {shlex.quote(startup_script)}" if startup_script else ""
    return in_base64(_CLOUD_INIT.format(flags=flags, startup=startup))
