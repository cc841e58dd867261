"""The images of the tests."""

from collections.abc import Iterator

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.images import Image
from pulumi_gpu_operator.core.kubernetes.image import image_parts, join_image_parts
from pulumi_gpu_operator.core.tree import get, split_path

CUDA_IMAGE, DCGM_IMAGE, NCCL_IMAGE, EFA_IMAGE = "validator", "verify.dcgm", "verify.nccl", "verify.nccl.efa"


def verify_images(config: Config) -> Iterator[Image]:
    """Those beyond the validator's, which the operator runs anyway."""
    for section in (DCGM_IMAGE, NCCL_IMAGE, EFA_IMAGE):
        if get(config.values, section) is not None:
            yield Image(join_image_parts(image_parts(config.values, section)), split_path(section))
