"""HTTP to one API server as one kubeconfig user: TLS, the proxy, signing in and impersonation."""

import ssl
import tempfile
import urllib.request
from pathlib import Path
from urllib.parse import quote

import httpx2

from .access import Cluster, User
from .credentials import Credentials, certificate_authority, current_credentials, stated_credentials
from .kubeconfig import undetermined

_SECONDS = 30


def open_client(cluster: Cluster, user: User) -> httpx2.Client:
    """Sends nothing, and runs no plugin, until it is used."""
    headers = _impersonation(user)
    if not cluster.server.startswith("https:"):
        # kubectl, too, sends no credentials in the clear.
        user = User()
    if user.auth_provider:
        undetermined("The kubeconfig signs in with `auth-provider`, which is not supported: use an `exec` plugin.")
    try:
        transport = _SignedIn(cluster, user)
        return httpx2.Client(base_url=cluster.server, headers=headers, timeout=_SECONDS, transport=transport)
    except httpx2.InvalidURL:
        undetermined("The kubeconfig cannot be used: its server's or proxy's address is not valid.")


def uses_proxy(cluster: Cluster) -> bool:
    server = httpx2.URL(cluster.server)
    in_environment = urllib.request.getproxies().keys() & {server.scheme, "all"}
    return bool(cluster.proxy_url or (in_environment and not urllib.request.proxy_bypass(server.host)))


class _SignedIn(httpx2.BaseTransport):
    """Renews credentials that have expired or are refused. It is for one thread at a time."""

    def __init__(self, cluster: Cluster, user: User) -> None:
        self._cluster, self._user = cluster, user
        self._credentials = stated_credentials(user)
        self._signed_in = False
        self._pool = _pool(cluster, self._credentials)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        if not self._signed_in or self._credentials.has_expired():
            self._renew()
            return self._send(request)
        used = self._credentials
        response = self._send(request)
        if response.status_code != 401:
            return response
        self._renew()
        return response if self._credentials == used else self._send(request)

    def close(self) -> None:
        self._pool.close()

    def _send(self, request: httpx2.Request) -> httpx2.Response:
        if self._credentials.authorization:
            request.headers["Authorization"] = self._credentials.authorization
        if self._cluster.tls_server_name:
            request.extensions["sni_hostname"] = self._cluster.tls_server_name
        return self._pool.send(request)

    def _renew(self) -> None:
        renewed = current_credentials(self._user, self._cluster)
        if renewed.certificate != self._credentials.certificate:
            # An open connection keeps the certificate that it began with.
            old, self._pool = self._pool, _pool(self._cluster, renewed)
            old.close()
        self._credentials, self._signed_in = renewed, True


def _pool(cluster: Cluster, credentials: Credentials) -> httpx2.Client:
    """A client, and no bare transport, since only a client reads HTTPS_PROXY and NO_PROXY."""
    try:
        tls = _tls(cluster, credentials)
    except (ssl.SSLError, ValueError):
        undetermined("The kubeconfig's certificates or keys cannot be used: each must be PEM, with no passphrase.")
    try:
        return httpx2.Client(verify=tls, proxy=cluster.proxy_url or None)
    except (ImportError, ValueError):
        undetermined("The proxy cannot be used: it must be http, https or, with the package `socksio`, socks5.")


def _tls(cluster: Cluster, credentials: Credentials) -> ssl.SSLContext:
    if authority := certificate_authority(cluster):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=authority.decode("ascii", errors="ignore"))
    else:
        context = httpx2.create_ssl_context(verify=not cluster.insecure_skip_tls_verify)
    # Verify as Go does: the CA may be an intermediate, and may lack extensions, as MicroK8s's and older EKS's do.
    context.verify_flags = (context.verify_flags | ssl.VERIFY_X509_PARTIAL_CHAIN) & ~ssl.VERIFY_X509_STRICT
    if credentials.certificate:
        # `ssl` takes a key only from a file. The folder is private to the user.
        with tempfile.TemporaryDirectory() as folder:
            chain = Path(folder, "client.pem")
            chain.write_bytes(credentials.certificate + b"\n" + credentials.key)
            context.load_cert_chain(chain, password="")
    return context


def _impersonation(user: User) -> list[tuple[bytes, bytes]]:
    if not user.as_user:
        if user.as_uid or user.as_groups or user.as_user_extra:
            undetermined("The kubeconfig cannot be used: `as-uid`, `as-groups` and `as-user-extra` need `as`.")
        return []
    headers = [("Impersonate-User", user.as_user)]
    if user.as_uid:
        headers.append(("Impersonate-Uid", user.as_uid))
    headers += [("Impersonate-Group", group) for group in user.as_groups]
    for key, values in user.as_user_extra.items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    return [(name.encode(), value.encode()) for name, value in headers]
