"""A Kubernetes client on plain maps. The HTTP library is imported on first use."""

import json
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote

from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Tree, get, without_empty

from .kubeconfig import NO_CLUSTER, Target, select

if TYPE_CHECKING:
    import httpx2

__all__ = [
    "CONFLICT",
    "FORBIDDEN",
    "MANAGER",
    "NO_ACCESS",
    "NO_CLUSTER",
    "UNREACHABLE",
    "AccessDenied",
    "Connection",
    "NameNotFound",
    "NoAnswer",
    "Target",
    "connect",
    "identity",
]

MANAGER = "gpuop"
# The rules of the findings in a ConfigError from here. Only UNREACHABLE is worth a later try.
UNREACHABLE = "cluster-unreachable"
FORBIDDEN = "cluster-forbidden"
CONFLICT = "cluster-conflict"
REJECTED = "cluster-rejected"
NO_ACCESS = (NO_CLUSTER, UNREACHABLE, FORBIDDEN)
_RULES = {409: CONFLICT, 410: UNREACHABLE, 429: UNREACHABLE}
_PAGE = 100
_LOG_LINES = 10_000
# Every API server has these, so a 404 for one comes from something else, and must not read as an empty cluster.
_ALWAYS_SERVED = ("version", "api/v1")


class NameNotFound(Exception):
    """DNS has no such server: the cluster is deleted, or its name is private to a network that we are not on."""


class NoAnswer(Exception):
    """The connection was refused, dropped or timed out. The cluster may well be running."""


class AccessDenied(Exception):
    """The server answered 401 or 403."""


class Connection:
    """A kind that is not served has no objects. A failure that passes is retried.

    One that lasts is a ConfigError that names the server and the cause. Where one of NameNotFound, NoAnswer and
    AccessDenied fits, the error is that as well.
    """

    def __init__(self, http: "httpx2.Client", *, proxied: bool = False) -> None:
        self.server = str(http.base_url.copy_with(userinfo=b"")).rstrip("/")
        self._http = http
        self._proxied = proxied
        # Hooks share a connection, and threads that shared the client's pool have corrupted its TLS streams.
        self._one_at_a_time = threading.Lock()
        self._kinds: dict[tuple[str, str], Tree] = {}

    def close(self) -> None:
        self._http.close()

    def version(self) -> str:
        """The server's version, such as v1.34.3."""
        return str(get(self._request("GET", "version"), "gitVersion", ""))

    def serves(self, api_version: str, kind: str) -> bool:
        return self._path(api_version, kind) is not None

    def get(self, api_version: str, kind: str, name: str, namespace: str | None = None) -> Tree | None:
        path = self._path(api_version, kind, namespace, name)
        return self._request("GET", path) if path else None

    def find(self, like: Tree) -> Tree | None:
        """The live object with a manifest's kind and name."""
        return self.get(*identity(like))

    def list(
        self, api_version: str, kind: str, namespace: str | None = None, *, labels: str = "", fields: str = ""
    ) -> Iterator[Tree]:
        """One page at a time, from all namespaces unless one is given. `labels` and `fields` are selectors."""
        path = self._path(api_version, kind, namespace)
        query = without_empty({"limit": _PAGE, "labelSelector": labels, "fieldSelector": fields})
        while path and (page := self._request("GET", path, query)):
            for item in page.get("items") or []:
                yield {"apiVersion": api_version, "kind": kind, **item}
            if not (following := get(page, "metadata.continue")):
                return
            query["continue"] = following

    def apply(self, manifest: Tree, *, manager: str = MANAGER, force: bool = False) -> Tree:
        """Server-side apply."""
        query = {"fieldManager": manager, "force": str(force).lower()}
        api_version, kind, name, namespace = identity(manifest)
        path = self._path(api_version, kind, namespace, name)
        applied = self._request("PATCH", path, query, manifest, "application/apply-patch+yaml") if path else None
        if applied is None:
            raise self._failure(REJECTED, f"has no place for a {manifest['kind']}: its CRD or namespace is missing")
        return applied

    def patch(self, like: Tree, changes: Tree, *, subresource: str = "") -> Tree | None:
        """A JSON merge patch of the object with a manifest's kind and name. None where it does not exist."""
        api_version, kind, name, namespace = identity(like)
        if not (path := self._path(api_version, kind, namespace, name)):
            return None
        path = f"{path}/{subresource}".rstrip("/")
        return self._request("PATCH", path, {"fieldManager": MANAGER}, changes, "application/merge-patch+json")

    def delete(self, like: Tree) -> None:
        api_version, kind, name, namespace = identity(like)
        if path := self._path(api_version, kind, namespace, name):
            # Without this a Job, unlike other kinds, leaves its pods behind.
            self._request("DELETE", path, {"propagationPolicy": "Background"})

    def log(self, pod: Tree) -> str:
        """The end of the log of a pod that has one container."""
        api_version, kind, name, namespace = identity(pod)
        path = f"{self._path(api_version, kind, namespace, name)}/log"
        response = self._send("GET", path, {"tailLines": _LOG_LINES})
        if not response.is_success:
            raise self._refused("GET", path, response)
        return response.text

    def evict(self, namespace: str, name: str) -> None:
        """Asks once. A disruption budget may refuse, and the caller sees that by the pod's staying."""
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        path = f"{self._path('v1', 'Pod', namespace, name)}/eviction"
        try:
            self._request("POST", path, None, eviction, "application/json")
        except ConfigError as error:
            if error.findings[0].rule not in (UNREACHABLE, CONFLICT):
                raise

    def _path(self, api_version: str, kind: str, namespace: str | None = None, name: str | None = None) -> str | None:
        root = f"apis/{api_version}" if "/" in api_version else f"api/{api_version}"
        if (api_version, kind) not in self._kinds:
            served = get(self._request("GET", root), "resources", [])
            self._kinds |= {(api_version, entry["kind"]): entry for entry in served if "/" not in entry["name"]}
        if (entry := self._kinds.get((api_version, kind))) is None:
            return None
        scope = ["namespaces", namespace] if namespace and entry["namespaced"] else []
        return "/".join([root, *(quote(step, safe=":") for step in (*scope, entry["name"], name) if step)])

    def _request(
        self, method: str, path: str, query: Tree | None = None, body: Tree | None = None, media: str = ""
    ) -> Tree | None:
        response = self._send(method, path, query, body, media)
        if response.status_code == 404 and path not in _ALWAYS_SERVED:
            return None
        answer = _json_map(response)
        if response.is_success and answer:
            return answer
        raise self._refused(method, path, response)

    def _send(
        self, method: str, path: str, query: Tree | None = None, body: Tree | None = None, media: str = ""
    ) -> "httpx2.Response":
        from httpx2 import HTTPError

        from .retries import with_retries

        content, headers = (json.dumps(body), {"Content-Type": media}) if body else (None, None)

        def send() -> "httpx2.Response":
            with self._one_at_a_time:
                return self._http.request(method, path, params=query, content=content, headers=headers)

        try:
            # The only POST is an eviction, whose refusal asks for a long pause.
            return send() if method == "POST" else with_retries(send)
        except HTTPError as error:
            raise self._unreachable(error) from None

    def _refused(self, method: str, path: str, response: "httpx2.Response") -> Exception:
        cause = get(_json_map(response), "message", "the answer is not Kubernetes'")
        what = f"answered {method} /{path} with {response.status_code}: {cause}"
        if response.status_code in (401, 403):
            return self._failure(FORBIDDEN, what, AccessDenied)
        rule = UNREACHABLE if response.is_server_error else _RULES.get(response.status_code, REJECTED)
        return self._failure(rule, what)

    def _unreachable(self, error: "httpx2.HTTPError") -> Exception:
        from .retries import is_silence, is_unknown_name

        # Behind a proxy, the only name that we look up is the proxy's.
        if is_unknown_name(error) and not self._proxied:
            return self._failure(UNREACHABLE, "cannot be reached: its name does not resolve", NameNotFound)
        route = " through the proxy" if self._proxied else ""
        what = f"cannot be reached{route}: {str(error) or type(error).__name__}"
        if is_silence(error):
            return self._failure(UNREACHABLE, what, NoAnswer)
        return self._failure(UNREACHABLE, what)

    def _failure(self, rule: str, what: str, *also: type[Exception]) -> Exception:
        return refusal(Finding(rule, "error", (), f"The API server at {self.server} {what.rstrip('.')}."), also=also)


def connect(target: Target) -> Connection:
    """Reads the kubeconfig. Nothing is sent until the connection is used."""
    from .access import Cluster, User, parse
    from .session import open_client, uses_proxy

    cluster_entry, user_entry = select(target)
    cluster = parse(Cluster, cluster_entry)
    return Connection(open_client(cluster, parse(User, user_entry)), proxied=uses_proxy(cluster))


def _json_map(response: "httpx2.Response") -> Tree:
    try:
        answer = response.json()
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}


def identity(manifest: Tree) -> tuple[str, str, str, str | None]:
    return manifest["apiVersion"], manifest["kind"], manifest["metadata"]["name"], get(manifest, "metadata.namespace")
