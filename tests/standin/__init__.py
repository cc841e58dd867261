"""Plays NVIDIA's controller, its MIG manager, the scheduler and the kubelets on a harness cluster.

    with StandIn(cluster) as standin:    # runs in the background; or call `step()` yourself
        standin.missing_images.add("driver:999")

Kubernetes' own controller makes the pods. The stand-in reads only live objects, never the library's prediction, and
has the real controller's faults, which each module lists. It knows the operands for containers, and not those for
virtual machines or DRA. It does not apply time-slicing or MPS: set `allocatable` for those.
"""

import threading
import time

from pulumi_gpu_operator.core.findings import ConfigError
from standin import operands
from standin.api import Api
from standin.jobs import add_job
from standin.kubelets import Kubelets
from standin.labelling import NodeLabeller
from standin.mig import MigManager
from standin.objects import DEPLOY, MIG_CONFIG, MIG_STATE, NFD, OWNER, SKIP, UPGRADE, Install
from standin.operands import OPERANDS
from standin.upgrades import UpgradeController

__all__ = ["DEPLOY", "MIG_CONFIG", "MIG_STATE", "NFD", "OPERANDS", "OWNER", "SKIP", "UPGRADE", "StandIn", "add_job"]


class StandIn:
    def __init__(self, cluster, namespace="gpu-operator"):
        self._client = Api(cluster, namespace)
        self.api = self._client.connection

        self.reconciles = True
        """False is a controller that is down or panics: statuses, DaemonSets and node labels stay as they are."""
        self.updates_daemon_sets = True
        """False holds the moment in which a new upgrade policy acts, and a new pod template is not yet written."""
        self.upgrade_interval = 0
        """The seconds after which the upgrade controller looks again though nothing woke it. NVIDIA's takes 120."""
        self.node_order = sorted
        """Orders the names of the nodes that wait for an upgrade. NVIDIA's order varies."""
        self.undrainable = set()
        """Nodes on which eviction fails, whatever runs there."""

        self.schedules = True
        """False leaves new pods without a node."""
        self.starts_pods = True
        self.missing_images = set()
        """An image with any of these in its name cannot be pulled. The next three match in the same way."""
        self.crashing_images = set()
        """The container has restarted more than ten times."""
        self.unready_images = set()
        """The container runs, and never becomes ready."""
        self.invalid_drivers = set()
        """The driver becomes ready, and the validator on its node does not."""
        self.allocatable = {"nvidia.com/gpu": "8"}
        """What a node without MIG advertises once its device plugin runs."""

        self.mig_delay = 0
        """The seconds that the MIG manager takes to notice a change."""

        self._seconds_skipped = 0
        self._labeller = NodeLabeller(self._client)
        self._upgrades = UpgradeController(self._client, self)
        self._mig_manager = MigManager(self._client, self)
        self._kubelets = Kubelets(self._client, self, self._mig_manager)

    def __enter__(self):
        self._stop, self._crash = threading.Event(), None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        self.api.close()
        if self._crash:
            raise self._crash

    def now(self):
        return time.monotonic() + self._seconds_skipped

    def skip(self, seconds):
        """Moves the stand-in's clock forward, so that a test need not wait for a delay or a timeout."""
        self._seconds_skipped += seconds

    def step(self):
        install = Install.find(self._client)
        self._kubelets.step(install)
        if install is None:
            return
        self._mig_manager.step(install)
        if self.reconciles:
            self._labeller.step(install)
            if self.updates_daemon_sets:
                operands.reconcile(self._client, install)
            self._upgrades.step(install)

    def _run(self):
        while not self._stop.wait(0.3):
            try:
                self.step()
            except ConfigError:
                continue  # Objects come and go under it while Pulumi runs.
            except Exception as crash:
                self._crash = crash
                return
