"""The stand-in, with a scheduler and kubelets that also play the pods of acceptance tests.

Kubernetes' own controllers make and remove those pods, and their logs are read through the API server.
"""

import ssl
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlparse

from harness.process import Server
from pulumi_gpu_operator.core.kubernetes.taints import untolerated
from pulumi_gpu_operator.core.tree import get
from standin import StandIn, tool_output
from standin.kubelets import Kubelets
from standin.objects import is_terminating, labels_of, name_of

TEST_PODS = "gpuop/verify-run"


class AcceptanceStandIn(StandIn):
    def __init__(self, cluster):
        super().__init__(cluster)
        self._cluster = cluster
        self._kubelets = _OperandKubelets(self._client, self, self._mig_manager)
        self.plays = {}
        """By node: `fail`, `hang`, `garbage`, `slow`, `no-image` or `preempted`. Other nodes pass."""
        self.ran = []
        """The node and the spec of each pod that was placed."""
        self._logs = {}

    def __enter__(self):
        self._servers = ExitStack()
        folder = self._cluster.folder / "jobs"
        folder.mkdir(exist_ok=True)
        options = [f"--kubeconfig={self._cluster.kubeconfig}", "--secure-port=0", "--leader-elect=false"]
        controllers = "--controllers=job-controller,ttl-after-finished-controller"
        self._servers.callback(Server(["kube-controller-manager", controllers, *options], folder).stop)
        self._serve_logs()
        # The operator makes this, and the API server refuses a pod that names a missing one.
        runtime_class = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "handler": "nvidia"}
        self.api.apply(runtime_class | {"metadata": {"name": "nvidia"}})
        return super().__enter__()

    def __exit__(self, *details):
        with self._servers:
            super().__exit__(*details)

    def step(self):
        super().step()
        for pod in self._client.list("v1", "Pod", TEST_PODS):
            if not pod["spec"].get("nodeName") and not is_terminating(pod):
                self._place(pod)

    def _place(self, pod):
        terms = get(pod, "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms")
        index = int(labels_of(pod).get("batch.kubernetes.io/job-completion-index", 0))
        node = self._client.nodes()[terms[index]["matchFields"][0]["values"][0]]
        if not self._fits(pod, node):
            refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no room"}
            self._client.set_status(pod, {"conditions": [refusal]})
        elif self._client.bind(pod, name_of(node)):
            address = {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}]}
            self._client.set_status(node, address | {"daemonEndpoints": {"kubeletEndpoint": {"Port": self._port}}})
            self.ran.append((name_of(node), pod["spec"]))
            self._play(pod, self.plays.get(name_of(node), "pass"))

    def _fits(self, pod, node):
        taints = [f"{each['key']}={each.get('value', '')}:{each['effect']}" for each in get(node, "spec.taints", [])]
        if get(node, "spec.unschedulable"):
            taints.append("node.kubernetes.io/unschedulable:NoSchedule")
        pods = [pod, *self._client.pods_on(name_of(node))]
        return not untolerated(taints, pod["spec"]["tolerations"]) and all(
            sum(int(_limits(each).get(resource, 0)) for each in pods) <= int(node["status"]["allocatable"][resource])
            for resource in _limits(pod)
        )

    def _play(self, pod, play):
        container = pod["spec"]["containers"][0]
        self._logs[name_of(pod)] = _output(container["command"][-1], int(_limits(pod).get("nvidia.com/gpu", 1)), play)
        exit_code = 1 if play == "fail" else 0
        phase, state = "Failed" if exit_code else "Succeeded", {"terminated": {"exitCode": exit_code}}
        if play in ("hang", "preempted"):
            phase, state = "Running", {"running": {}}
        elif play == "no-image":
            phase, state = "Pending", {"waiting": {"reason": "ErrImagePull", "message": "not found"}}
        status = {"name": container["name"], "image": container["image"], "imageID": "", "state": state}
        changes = {"phase": phase, "containerStatuses": [status | {"ready": False, "restartCount": 0}]}
        if play == "preempted":
            changes["conditions"] = [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}]
        self._client.set_status(pod, changes)

    def _serve_logs(self):
        logs = self._logs

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                _, _, _namespace, pod, _container = urlparse(self.path).path.split("/")
                body = logs[pod].encode()
                self.send_response(200)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        server = self._servers.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self._cluster.folder / "apiserver.crt", self._cluster.folder / "apiserver.key")
        server.socket = context.wrap_socket(server.socket, server_side=True)
        self._port = server.server_address[1]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self._servers.callback(server.shutdown)


class _OperandKubelets(Kubelets):
    def _schedule(self, pod, node):
        return TEST_PODS not in labels_of(pod) and super()._schedule(pod, node)


def _limits(pod):
    return get(pod["spec"]["containers"][0], "resources.limits", {})


def _output(script, devices, play):
    if play == "garbage":
        return "Hello\n"
    if "vectorAdd" in script:
        return tool_output.NO_DEVICE if play in ("fail", "hang") else tool_output.VECTOR_ADD * devices
    return tool_output.dcgm() if "dcgmi" in script else tool_output.nccl(12.5 if play == "slow" else 373.187)
