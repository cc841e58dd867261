"""The numbers at which the rules call a cluster large, or a rollout slow."""

from typing import Annotated

from annotated_types import Ge, Le

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.scalars import Quantity


class Thresholds(Model):
    """Where `production` draws its lines. Oracle's advice for large clusters gives no numbers, so these are ours."""

    large_cluster_nodes: Annotated[int, Ge(1)] | None = None
    """GPU nodes that make a cluster large. The default is 300, where NVIDIA reports the operator out of memory."""
    large_cluster_operator_memory: Quantity | None = None
    """The least memory limit for the operator in a large cluster. The default is 1400Mi, NVIDIA's remedy for that."""
    max_unavailable_percent: Annotated[int, Ge(1), Le(100)] | None = None
    """The greatest share of nodes that an update may take at once. The default is 25, as in NVIDIA's upgrade policy."""
    max_rollout_waves: Annotated[int, Ge(1)] | None = None
    """The most steps that an update may take. The default is 100: at five minutes a step, one working day."""
    min_scrape_seconds: Annotated[int, Ge(0)] | None = None
    """The shortest scrape interval. The default is 15, the chart's, and already half the exporter's sampling period."""
    large_cluster_min_scrape_seconds: Annotated[int, Ge(0)] | None = None
    """The same in a large cluster. The default is 30, the exporter's sampling period, so no sample is stored twice."""
    max_scrape_seconds: Annotated[int, Ge(1)] | None = None
    """The longest. The default is 120, so that one missed scrape stays within Prometheus' five-minute lookback."""


DEFAULT_THRESHOLDS = {
    "largeClusterNodes": 300,
    "largeClusterOperatorMemory": "1400Mi",
    "maxUnavailablePercent": 25,
    "maxRolloutWaves": 100,
    "minScrapeSeconds": 15,
    "largeClusterMinScrapeSeconds": 30,
    "maxScrapeSeconds": 120,
}
