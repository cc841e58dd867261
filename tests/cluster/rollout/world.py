"""A cluster in memory, with NVIDIA's state machine and MIG manager, for simulations of the pure step."""

import random
from dataclasses import replace

from pulumi_gpu_operator.stack.rollout import moves
from pulumi_gpu_operator.stack.rollout.facts import DriverPod, Facts, Job, RolloutNode
from pulumi_gpu_operator.stack.rollout.step import Write, final_writes, next_step

GPU = "nvidia.com/gpu"
LAYOUTS = {"whole": 8, "halves": 16, "sevenths": 56}


class World:
    """The drivers `unpullable`, `crashing` and `invalid` are bad, as is the layout `impossible`."""

    def __init__(self, plan, size, seed=0):
        self.plan, self.random, self.now = plan, random.Random(seed), 1000.0
        self.version, self.layout, self.paused = "old", "whole", False
        self.nodes, self.applied = {}, {}
        self.strangers_cordons, self.evicted, self.restarted, self.relaid = set(), [], [], []
        self.harmed = []
        """Jobs that lost their driver or their GPUs."""
        self._serial = 0
        for _ in range(size):
            self.join()

    def join(self):
        """A new node takes what is wanted now."""
        name = f"n{len(self.nodes):02}"
        driver = DriverPod("drivers", self.version, True, self.version not in ("unpullable", "crashing"))
        self.applied[name] = self.layout
        gpus = {GPU: LAYOUTS.get(self.layout, 8)}
        self.nodes[name] = RolloutNode(name, "0", driver=driver, allocatable=gpus, layout=self.layout)
        self.edit(name, has_manager_pod=True)
        self.edit(name, upgrade_state="upgrade-done", layout_state="success", validated=self.version in ("old", "new"))
        return name

    def edit(self, name, **changes):
        self._serial += 1
        self.nodes[name] = replace(self.nodes[name], **changes, resource_version=str(self._serial))

    def add_job(self, name, **options):
        self._serial += 1
        job = Job("default", f"job-{self._serial}", "Job/x", **options)
        self.nodes[name] = replace(self.nodes[name], jobs=(*self.nodes[name].jobs, job))

    def end_jobs(self, name):
        self.nodes[name] = replace(self.nodes[name], jobs=())

    def update(self, version=None, layout=None):
        """As `pulumi up` does it: the nodes are held, and then the change is written."""
        self.version, self.layout = version or self.version, layout or self.layout
        for name, node in self.nodes.items():
            self.write([Write(node, moves.hold_layout(moves.keep_waiting(node), self.layout, self.now))])
            driver = node.driver and node.driver._replace(current=node.driver.version == self.version)
            self.edit(name, driver=driver, layout=self.layout)

    def facts(self):
        planned = {GPU: LAYOUTS.get(self.layout, 1)}
        nodes = [replace(node, planned=planned) for node in self.nodes.values()]
        return Facts(self.plan, nodes, self.now, f"{self.version} {self.layout}", self.paused)

    def write(self, writes):
        for before, after in writes:
            live = self.nodes[before.name]
            if live.resource_version == before.resource_version:
                self.nodes[live.name] = replace(after, jobs=live.jobs)
                self.edit(live.name)

    def step(self, *, killed=False):
        """One pass of the loop. One that is killed makes only some of its writes."""
        step = next_step(self.facts())
        self.write([write for write in step.writes if not killed or self.random.random() < 0.5])
        for job in step.evictions:
            self.evicted.append(job)
            for name, node in self.nodes.items():
                self.nodes[name] = replace(node, jobs=tuple(other for other in node.jobs if other != job))
        return step

    def run(self, passes=600):
        """Until the rollout ends or needs the user."""
        for _ in range(passes):
            step = self.step()
            if step.finished and not step.writes:
                self.write(final_writes(self.facts()))
                break
            if step.halt and step.halt.needs_user and not step.writes:
                break
            self.tick()
        return step

    def tick(self):
        """Ten seconds pass, in which the operator and the kubelets act on some of the nodes."""
        self.now += 10
        for name in self.nodes:
            for actor in (self._operator, self._kubelet, self._mig_manager):
                if self.random.random() < 0.7:
                    actor(name, self.nodes[name])

    @property
    def out_of_service(self):
        """By the rollout's doing."""
        return {
            name
            for name, node in self.nodes.items()
            if node.is_mid_upgrade or (node.cordoned and name not in self.strangers_cordons)
        }

    def _operator(self, name, node):
        if node.driver is None:
            return
        works = node.driver.current and node.driver.ready
        finished = "upgrade-done" if node.keeps_cordon else "uncordon-required"
        match node.upgrade_state:
            case "" | "upgrade-done" if not node.driver.current:
                self.edit(name, upgrade_state="upgrade-required", keeps_cordon=node.cordoned or node.keeps_cordon)
            case "":
                self.edit(name, upgrade_state="upgrade-done")
            case "upgrade-required" if node.cordoned and not node.skipped:
                self.edit(name, upgrade_state="cordon-required")
            case "cordon-required":
                self.harmed += node.jobs
                self.edit(name, upgrade_state="pod-restart-required", cordoned=True, jobs=())
            case "pod-restart-required" if not node.driver.current:
                self.harmed += node.jobs
                self.restarted.append(name)
                self.edit(name, driver=None, validated=False)
            case "pod-restart-required" if node.driver.version == "crashing":
                self.edit(name, upgrade_state="upgrade-failed")
            case "pod-restart-required" if works:
                self.edit(name, upgrade_state="validation-required")
            # A validation that times out ends like one that passes.
            case "validation-required" if node.validated or self.random.random() < 0.1:
                self.edit(name, upgrade_state=finished, keeps_cordon=False)
            case "upgrade-failed" if works:
                self.edit(name, upgrade_state=finished, keeps_cordon=False)
            case "uncordon-required":
                self.edit(name, upgrade_state="upgrade-done", cordoned=False)

    def _kubelet(self, name, node):
        driver = node.driver
        if driver is None:
            self.edit(name, driver=DriverPod("drivers", self.version, True, False))
        elif driver.version == "unpullable":
            self.edit(name, driver=driver._replace(problem="cannot pull it", cannot_pull=True))
        elif not driver.ready and driver.version != "crashing":
            self.edit(name, driver=driver._replace(ready=True))
        elif driver.ready and not node.validated and driver.version != "invalid":
            self.edit(name, validated=True)

    def _mig_manager(self, name, node):
        """It looks once for each new pod."""
        if node.has_manager_pod == (not node.manager_off):
            return
        if node.manager_off:
            self.edit(name, has_manager_pod=False)
        elif node.layout == "impossible":
            self.applied[name] = "impossible"
            self.edit(name, has_manager_pod=True, layout_state="failed", allocatable={GPU: 0})
        else:
            if self.applied[name] != node.layout:
                self.harmed += node.jobs
                self.relaid.append(name)
            self.applied[name] = node.layout
            self.edit(name, has_manager_pod=True, layout_state="success", allocatable={GPU: LAYOUTS[node.layout]})
