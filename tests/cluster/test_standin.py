"""The stand-in does what NVIDIA's controller was measured to do. Other tests rest on that."""

from cluster.support import NAMESPACE, Install
from harness.process import wait_until
from pulumi_gpu_operator.core.tree import get
from standin import SKIP, UPGRADE, StandIn, add_job
from standin.objects import DRIVERS, node_of

DONE, WAITING, FAILED = "upgrade-done", "upgrade-required", "upgrade-failed"
RESTARTING, VALIDATING = "pod-restart-required", "validation-required"


class Fleet:
    """Nodes on driver 580.0.0, and a stand-in that moves only while the test waits for something."""

    def __init__(self, cluster, names, **settings):
        for name in names:
            cluster.add_gpu_node(name, labels={"pool": name})
        self.install = Install(cluster, driver={"version": "580.0.0"}, nfd={"enabled": False}, **settings)
        self.api, self.label, self.standin = self.install.api, self.install.label, StandIn(cluster)
        self.settles(**dict.fromkeys(names, DONE))

    def roll(self, version, **policy):
        self.install.update(driver={"version": version, "upgradePolicy": policy})

    def states(self):
        return {
            node["metadata"]["name"]: node["metadata"]["labels"].get(UPGRADE) for node in self.api.list("v1", "Node")
        }

    def cordoned(self):
        return {node["metadata"]["name"] for node in self.api.list("v1", "Node") if get(node, "spec.unschedulable")}

    def versions(self):
        pods = self.api.list("v1", "Pod", NAMESPACE, labels=DRIVERS)
        return {node_of(pod): pod["spec"]["containers"][-1]["image"].split(":")[1].split("-")[0] for pod in pods}

    def jobs(self):
        return {pod["metadata"]["name"] for pod in self.api.list("v1", "Pod", "default")}

    def settles(self, **states):
        """Steps until the nodes have had those states for several steps."""
        seen = []

        def step():
            self.standin.step()
            seen.append(self.states())
            return seen[-4:] == [states] * 4

        try:
            wait_until(step, states, 60)
        except TimeoutError as error:
            error.add_note(f"They are {seen[-1]}.")
            raise


def test_limits_holds_and_evictions(cluster):
    fleet = Fleet(cluster, "abc")
    for name in "abc":
        add_job(fleet.api, f"on-{name}", name, labels={"job": name})
    fleet.roll("580.1.1", maxUnavailable=0)
    fleet.settles(a=WAITING, b=WAITING, c=WAITING)

    # A cordon starts a node despite the limits, unless the node is held. It does not wake the controller.
    fleet.standin.upgrade_interval = 120
    fleet.label("a", {}, unschedulable=True)
    fleet.settles(a=WAITING, b=WAITING, c=WAITING)
    fleet.standin.upgrade_interval = 0
    fleet.label("b", {SKIP: "true"}, unschedulable=True)
    fleet.settles(a=DONE, b=WAITING, c=WAITING)
    assert (fleet.cordoned(), fleet.jobs()) == ({"b"}, {"on-b", "on-c"})
    assert fleet.versions() == {"a": "580.1.1", "b": "580.0.0", "c": "580.0.0"}

    # The cordoned node uses up the 25%. A hold that comes midway is ignored, and waiting for jobs ends in eviction.
    fleet.roll("580.1.1", waitForCompletion={"podSelector": "job=c", "timeoutSeconds": 500})
    fleet.settles(a=DONE, b=WAITING, c=WAITING)
    fleet.label("b", {}, unschedulable=False)
    fleet.settles(a=DONE, b=WAITING, c="wait-for-jobs-required")
    fleet.label("c", {SKIP: "true"})
    fleet.standin.skip(501)
    fleet.settles(a=DONE, b=WAITING, c=DONE)
    assert (fleet.cordoned(), fleet.jobs()) == (set(), {"on-b"})

    # A disruption budget fails the node after a while. Switching upgrades off leaves its cordon, for good.
    cluster.kubectl("create", "poddisruptionbudget", "b", "--selector=job=b", "--min-available=1")
    fleet.label("b", {SKIP: None})
    fleet.settles(a=DONE, b="pod-deletion-required", c=DONE)
    fleet.standin.skip(301)
    fleet.settles(a=DONE, b=FAILED, c=DONE)
    cluster.kubectl("delete", "poddisruptionbudget", "b")
    fleet.roll("580.1.1", autoUpgrade=False)
    fleet.settles(a=None, b=None, c=None)
    fleet.roll("580.1.1")
    fleet.settles(a=DONE, b=DONE, c=DONE)
    assert (fleet.cordoned(), fleet.jobs(), fleet.versions()["b"]) == ({"b"}, set(), "580.1.1")


def test_failures_and_what_heals_them(cluster):
    fleet = Fleet(cluster, "ab")
    standin = fleet.standin
    standin.missing_images, standin.crashing_images, standin.invalid_drivers = {"580.1.1"}, {"580.2.2"}, {"580.3.3"}

    # Going back heals a bare pod's node, and costs the untouched node no job.
    add_job(fleet.api, "bare", "a", bare=True)
    add_job(fleet.api, "kept", "b")
    fleet.roll("580.1.1")
    fleet.settles(a=FAILED, b=WAITING)
    fleet.roll("580.0.0")
    fleet.settles(a=DONE, b=DONE)
    assert (fleet.cordoned(), fleet.jobs()) == (set(), {"bare", "kept"})
    cluster.kubectl("delete", "pods", "--all", "--wait=false")

    # A missing image never counts as failed. While its pod awaits the scheduler, a second node starts.
    fleet.roll("580.1.1")
    fleet.settles(a=RESTARTING, b=WAITING)
    standin.schedules = False
    cluster.kubectl("delete", "pods", "-n", NAMESPACE, "-l", DRIVERS, "--field-selector=spec.nodeName=a")
    fleet.settles(a=RESTARTING, b=RESTARTING)
    standin.schedules = True
    fleet.roll("580.0.0")
    fleet.settles(a=DONE, b=DONE)

    # Going back does not heal a crashed driver, until its node is queued again.
    fleet.roll("580.2.2")
    fleet.settles(a=FAILED, b=WAITING)
    fleet.roll("580.0.0")
    fleet.settles(a=FAILED, b=WAITING)
    fleet.label("a", {UPGRADE: WAITING})
    fleet.settles(a=DONE, b=DONE)

    # Failed validation stops nothing.
    fleet.roll("580.3.3")
    fleet.settles(a=VALIDATING, b=WAITING)
    standin.skip(601)
    fleet.settles(a=DONE, b=VALIDATING)
    assert fleet.cordoned() == {"b"}


def test_each_nvidia_driver_has_its_own_budget_from_v26_7(cluster):
    drivers = [{"name": name, "nodeSelector": {"pool": name}} for name in "ab"]
    fleet = Fleet(cluster, "ab", nvidiaDrivers=drivers)
    fleet.standin.missing_images = {"580.1.1"}
    fleet.roll("580.1.1")
    fleet.settles(a=RESTARTING, b=RESTARTING)


def test_nvidia_drivers_share_one_budget_before_v26_7(cluster):
    drivers = [{"name": name, "nodeSelector": {"pool": name}} for name in "ab"]
    fleet = Fleet(cluster, "ab", nvidiaDrivers=drivers, version="v26.3.3")
    fleet.standin.missing_images = {"580.1.1"}
    fleet.roll("580.1.1", maxUnavailable=0)
    fleet.settles(a=WAITING, b=WAITING)
    fleet.roll("580.1.1")
    fleet.settles(a=RESTARTING, b=WAITING)
