"""Pieces of PromQL that hold on any exporter, on MIG GPUs, and while pods come and go."""

from collections.abc import Iterable

XID_COUNT = "DCGM_EXP_XID_ERRORS_COUNT"
PRESENCE = "DCGM_FI_DEV_FB_USED"
"""Every working GPU has this, a vGPU too. DCGM drops it for a GPU that it has lost."""
# The exporter renamed this label in 4.8.3. Both are read, since an upgrade runs two versions side by side.
_NODE_LABELS = ("Hostname", "hostname")


def per_gpu(series: str, *labels: str) -> str:
    """One series for each GPU, with its `UUID`, its `node` and those labels.

    A MIG GPU has a series for each instance, and a new pod starts a new series, so all else is aggregated away.
    """
    for spelling in _NODE_LABELS:
        series = f'label_replace({series}, "node", "$1", "{spelling}", "(.+)")'
    return f"max by ({', '.join(('UUID', 'node', *labels))}) ({series})"


def growth(counter: str, window: str) -> str:
    """`increase` of the raw series would miss a jump that ends the pod, and with it the series."""
    return f"increase(({per_gpu(counter)})[{window}:1m])"


def recent_xids(matchers: str) -> str:
    """DCGM_FI_DEV_XID_ERRORS will not do: it holds only the last code, and holds it until the exporter restarts."""
    return per_gpu(f"max_over_time({XID_COUNT}{{{matchers}}}[30m])", "xid") + " > 0"


def gpus_on(nodes: Iterable[str]) -> str:
    pattern = "|".join(nodes).replace(".", "[.]")
    series = " or ".join(f'{PRESENCE}{{{spelling}=~"{pattern}"}}' for spelling in _NODE_LABELS)
    return f"count by (node) ({per_gpu(series)})"


def any_of(codes: Iterable[int]) -> str:
    return "|".join(map(str, sorted(codes)))


GPUS_PER_NODE = f"count by (node) ({per_gpu(PRESENCE)})"
