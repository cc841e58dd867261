"""The limits that each cloud states for a pool.

Sources: botocore's models of EKS and EC2; GKE's pages creating-managing-labels and quotas; use-labels.md
and use-tags.md in github.com/MicrosoftDocs/azure-aks-docs; OCI's page on the limits of tags.
"""

from typing import NamedTuple


class Limits(NamedTuple):
    tag_key: str
    """A regular expression, as is `tag_value`."""
    tag_value: str
    tag_syntax: str
    """The two in words."""
    tags: int
    disk_gb: int
    reserved_labels: str
    """A regular expression for the keys of the labels that only the cloud may set, or empty."""


LIMITS = {
    "eks": Limits(
        tag_key=r"(?!(?i:aws):).{1,128}",
        tag_value=r".{0,256}",
        tag_syntax="keys of up to 128 characters that do not start with `aws:`, and values of up to 256",
        tags=50,
        disk_gb=65536,
        reserved_labels="",
    ),
    "gke": Limits(
        tag_key=r"(?![\d_-])([^\WA-Z]|-){1,63}",
        tag_value=r"([^\WA-Z]|-){0,63}",
        tag_syntax="up to 63 lower-case letters, digits, `_` and `-`, with a letter first in a key",
        tags=64,
        disk_gb=65536,
        reserved_labels="",
    ),
    "aks": Limits(
        tag_key=r"[^<>%&\\?/]{1,512}",
        tag_value=r".{0,256}",
        tag_syntax="keys of up to 512 characters without any of `<>%&\\?/`, and values of up to 256",
        tags=50,
        disk_gb=2048,
        reserved_labels=r"kubernetes\.azure\.com/.*|agentpool|storageprofile|storagetier|accelerator",
    ),
    "oke": Limits(
        tag_key=r"[^.\s]{1,100}",
        tag_value=r".{0,256}",
        tag_syntax="keys of up to 100 characters without dots or spaces, and values of up to 256",
        tags=10,
        disk_gb=32768,
        reserved_labels="",
    ),
}
