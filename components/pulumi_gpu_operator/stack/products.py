"""The products that a description can install."""

from pulumi_gpu_operator.gpu.product import GPU_OPERATOR
from pulumi_gpu_operator.nfd.product import NFD

PRODUCTS = (GPU_OPERATOR, NFD)

INSTALL_ORDER = (NFD, GPU_OPERATOR)
"""The operator finds GPUs by NFD's labels."""
