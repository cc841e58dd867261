"""What holds only for some of the Network Operator's releases."""

from pulumi_gpu_operator.core.release import Behaviour

NODE_POLICIES = Behaviour(since="26.4")
"""NicNodePolicy exists."""
CONFIG_RESTARTS_PODS = Behaviour(since="26.1")
"""The hash of a device plugin's or Multus's configuration is in its pod template."""
SRIOV_DRA_DRIVER = Behaviour(since="26.4")
"""The SR-IOV operator has a DRA driver, with two CRDs."""
SRIOV_READ_ONLY_ROOT = Behaviour(since="26.4")
"""The SR-IOV operator's container has a read-only file system."""
