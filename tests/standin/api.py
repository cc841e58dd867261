"""The stand-in's reads and writes. A write that would change nothing is not sent."""

import json
import ssl
import urllib.error
import urllib.request
from base64 import b64decode

from pulumi_gpu_operator.cluster.connection import Target, connect
from pulumi_gpu_operator.core.tree import get, merge


class Api:
    def __init__(self, cluster, namespace):
        self.connection = connect(Target(cluster.kubeconfig))
        self.namespace = namespace
        kubeconfig = json.loads(cluster.kubeconfig.read_text())
        server = kubeconfig["clusters"][0]["cluster"]
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=b64decode(server["certificate-authority-data"]).decode())
        no_proxy = urllib.request.ProxyHandler({})
        self._opener = urllib.request.build_opener(no_proxy, urllib.request.HTTPSHandler(context=context))
        self._url = server["server"]
        self._token = kubeconfig["users"][0]["user"]["token"]

    def list(self, version, kind, labels=""):
        """Those in the operator's namespace, or all of a kind that has no namespace."""
        return list(self.connection.list(version, kind, self.namespace, labels=labels))

    def nodes(self):
        return {node["metadata"]["name"]: node for node in self.list("v1", "Node")}

    def pods_on(self, node_name, labels=""):
        """The pods of every namespace that are on a node and have not ended."""
        pods = self.connection.list("v1", "Pod", labels=labels, fields=f"spec.nodeName={node_name}")
        return [pod for pod in pods if get(pod, "status.phase") in ("Pending", "Running")]

    def update(self, item, changes, subresource=""):
        """Sends a merge patch, and brings `item` up to date. A value of None removes its key."""
        if merge(item, changes) != merge(item):
            item.update(self.connection.patch(item, changes, subresource=subresource) or {})

    def label(self, node, labels):
        self.update(node, {"metadata": {"labels": labels}})

    def set_status(self, item, status):
        # The server leaves out a field that is zero.
        self.update(item, {"status": {key: value or None for key, value in status.items()}}, "status")

    def bind(self, pod, node_name):
        binding = {"apiVersion": "v1", "kind": "Binding", "target": {"kind": "Node", "name": node_name}}
        return self._send("POST", pod, "/binding", binding | {"metadata": {"name": pod["metadata"]["name"]}})

    def evict(self, pod):
        """Returns False where a disruption budget refuses."""
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["metadata"]["name"]}}
        return self._send("POST", pod, "/eviction", eviction)

    def remove(self, pod):
        """Deletes a pod with no grace period, as its kubelet does once the containers have stopped."""
        return self._send("DELETE", pod, "", {"gracePeriodSeconds": 0})

    def _send(self, method, pod, subresource, body):
        """For the requests that the library's client has no use for."""
        metadata = pod["metadata"]
        url = f"{self._url}/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}{subresource}"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        request = urllib.request.Request(url, json.dumps(body).encode(), headers, method=method)
        try:
            self._opener.open(request, timeout=30).close()
        except urllib.error.HTTPError as error:
            error.close()
            # The namespace is being deleted, the pod is gone or has changed, or a budget holds it.
            if error.code not in (403, 404, 409, 429):
                raise
            return False
        return True
