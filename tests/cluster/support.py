"""An install on a real API server, without Pulumi."""

import time

import pytest
from click.testing import CliRunner

from harness.process import wait_until
from pulumi_gpu_operator.cli.app import gpuop
from pulumi_gpu_operator.cluster.connection import connect
from pulumi_gpu_operator.cluster.kubeconfig import Target
from pulumi_gpu_operator.cluster.readiness import wait_until_ready
from pulumi_gpu_operator.cluster.status import status
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import merge
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs
from pulumi_gpu_operator.stack.resolve import resolve

NAMESPACE = "gpu-operator"
POLICY = {"apiVersion": "nvidia.com/v1", "kind": "ClusterPolicy", "metadata": {"name": "cluster-policy"}}


class FastClock:
    """Each pause passes at once, and counts for at least four seconds."""

    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += max(seconds, 4)


class Install:
    def __init__(self, cluster, **settings):
        self.cluster, self.api, self.base = cluster, connect(Target(cluster.kubeconfig)), settings
        self.config = resolve(GpuOperatorArgs.from_tree(settings))
        cluster.apply(render.crds(self.config))
        cluster.restart_controller_manager()
        self.update()

    def update(self, **changes):
        """Applies the first settings with these changes."""
        self.config = resolve(GpuOperatorArgs.from_tree(merge(self.base, changes)))
        for item in render.objects(self.config):
            self.api.apply(item, manager="pulumi", force=True)

    def report(self):
        return status(self.api, self.config)

    def shows(self, rule, saying=""):
        """Waits for a finding, and returns it."""

        def found():
            return next((f for f in self.report().findings if f.rule == rule and saying in f.message), None)

        try:
            return wait_until(found, rule, 60)
        except TimeoutError as error:
            error.add_note("\n".join(map(str, self.report().findings)))
            raise

    def passes(self, clock=time, progress=lambda _: None):
        return wait_until_ready(self.api, self.config, 120, progress, clock)

    def fails(self, timeout=100):
        """The refusal of a wait on a cluster that stays as it is."""
        with pytest.raises(ConfigError) as refused:
            wait_until_ready(self.api, self.config, timeout, clock=FastClock())
        return str(refused.value)

    def label(self, node, labels, **spec):
        like = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": node}}
        self.api.patch(like, {"metadata": {"labels": labels}, "spec": spec})


def run(*arguments, input=None):
    return CliRunner().invoke(gpuop, list(map(str, arguments)), input=input, catch_exceptions=False)
