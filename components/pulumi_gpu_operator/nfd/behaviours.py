"""What NFD and its chart do in some releases only. The ranges are of the GPU Operator that brings it."""

from pulumi_gpu_operator.core.release import Behaviour

# The daemons.
GRPC = Behaviour(until="24.9")
"""Workers can call the master over gRPC, with TLS, and the master's CRD controller has a switch."""
SOURCE_HOOKS = Behaviour(until="24.9")
"""The worker mounts the source.d folder."""
FIXED_PROBE_TIMINGS = Behaviour(until="24.6")
"""The probes' timings are not settings."""
FULL_PROBES = Behaviour(since="25.3")
"""Each probe is there whether or not it has settings, and the master has a startup probe."""
CONFIG_CHECKSUM = Behaviour(since="25.3")
"""Pods carry a checksum of their configuration, so a change restarts them."""
FIXED_DNS_POLICY = Behaviour(until="25.3")
"""Every daemon but the master has the DNS policy ClusterFirstWithHostNet."""
ALWAYS_ELECTS_LEADER = Behaviour(since="25.3", until="26.3")
"""Even a lone master holds a lease."""
ONE_HTTP_PORT = Behaviour(since="25.10")
"""One HTTP port serves both metrics and health."""
OWNER_REFS_FLAG = Behaviour(since="26.7")
"""The worker is told which objects own its NodeFeature."""

# The subchart's templates.
CHART_FIXES_PROBE_PORT = Behaviour(until="24.9")
"""The probes stay on port 8082 when `healthPort` moves."""
CHART_NEEDS_DAEMON_PARTS = Behaviour(since="25.3")
"""The templates read into a daemon's probes and the like with no guard."""
CHART_BREAKS_MASTER_VARIABLES = Behaviour(until="25.3")
"""Each of `master.extraEnvs` is rendered as a container."""
CHART_PRUNES_WITHOUT_SECRET = Behaviour(until="25.3")
"""The Job that removes NFD's labels gets no pull secret."""
CHART_HAS_SCHEMA = Behaviour(since="26.7")
"""The values are checked against a schema."""
