"""The images of the acceptance tests, which must be in the values before the mirror moves them."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.image import IMAGE_PARTS
from pulumi_gpu_operator.core.release import split_image
from pulumi_gpu_operator.core.tree import Tree, copied, get, pick

# NVIDIA publishes no image of nccl-tests. These two have MPI and sshd, with the programs in /opt/nccl-tests/build.
_NCCL_IMAGE = "ghcr.io/coreweave/nccl-tests:12.9.1-devel-ubuntu22.04-nccl2.30.4-1-2eedd7c"
_EFA_IMAGE = "public.ecr.aws/hpc-cloud/nccl-tests:cuda12.8.1-efa1.43.2-ofiv1.16.3-ncclv2.27.7-1-testsv2.16.9"


def apply_verify(config: Config) -> None:
    values = config.values
    if (dcgm := get(values, "verify.dcgm")) is not None:
        usual = config.release.defaults["dcgm"] | values.get("dcgm", {})
        _complete(dcgm, pick(usual, (*IMAGE_PARTS, "imagePullPolicy", "imagePullSecrets")))
    if (nccl := get(values, "verify.nccl")) is not None:
        _complete(nccl, split_image(_NCCL_IMAGE))
        if any(get(pool, "fabric.type") == "efa" for pool in values.get("pools", [])):
            _complete(nccl.setdefault("efa", {}), split_image(_EFA_IMAGE))


def _complete(image: Tree, usual: Tree) -> None:
    name = image.get("image")
    is_whole_reference = isinstance(name, str) and "/" in name
    for key, value in usual.items():
        if not (is_whole_reference and key in IMAGE_PARTS):
            image.setdefault(key, copied(value))
