"""What a kubeconfig's user signs in with, chosen in client-go's order. No message quotes a credential."""

import base64
import json
import os
import subprocess
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from pydantic import AwareDatetime, Field, ValidationError

from pulumi_gpu_operator.core.tree import Tree, without_empty

from .access import Cluster, Entry, Plugin, User
from .kubeconfig import undetermined

# Long enough to sign in with a browser.
_PLUGIN_SECONDS = 300
_PLUGIN_EXTENSION = "client.authentication.k8s.io/exec"


@dataclass(frozen=True, repr=False)
class Credentials:
    authorization: str = ""
    certificate: bytes = b""
    key: bytes = b""
    expires: datetime | None = field(default=None, compare=False)

    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= datetime.now(UTC)


class _PluginStatus(Entry):
    token: str = ""
    certificate: str = Field(default="", alias="clientCertificateData")
    key: str = Field(default="", alias="clientKeyData")
    expires: AwareDatetime | None = Field(default=None, alias="expirationTimestamp")


class _PluginAnswer(Entry):
    status: _PluginStatus


def stated_credentials(user: User) -> Credentials:
    """Those in the kubeconfig and the files that it names."""
    token = _read(user.token_file).decode(errors="replace") if user.token_file else user.token
    if token:
        authorization = _bearer(token)
    elif user.username:
        authorization = "Basic " + base64.b64encode(f"{user.username}:{user.password}".encode()).decode()
    else:
        authorization = ""
    certificate = _data_or_file(user.client_certificate_data, user.client_certificate)
    return Credentials(authorization, certificate, _data_or_file(user.client_key_data, user.client_key))


def current_credentials(user: User, cluster: Cluster) -> Credentials:
    """The stated ones or, where there are none, those that the user's plugin gives now."""
    stated = stated_credentials(user)
    if stated.authorization or stated.certificate or not user.plugin:
        return stated
    try:
        status = _PluginAnswer.model_validate_json(_run(user.plugin, cluster)).status
    except ValidationError:
        status = _PluginStatus()
    if not status.token and not (status.certificate and status.key):
        undetermined(f"The credential plugin `{user.plugin.command}` gave no token, and no certificate with its key.")
    authorization = _bearer(status.token) if status.token else ""
    return Credentials(authorization, status.certificate.encode(), status.key.encode(), status.expires)


def certificate_authority(cluster: Cluster) -> bytes:
    return _data_or_file(cluster.certificate_authority_data, cluster.certificate_authority)


def _run(plugin: Plugin, cluster: Cluster) -> bytes:
    spec: Tree = {"interactive": False}
    if plugin.provide_cluster_info:
        spec["cluster"] = _cluster_info(cluster)
    request = {"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": spec}
    environment = os.environ | {variable.name: variable.value for variable in plugin.env}
    environment["KUBERNETES_EXEC_INFO"] = json.dumps(request, default=str)
    name = f"The credential plugin `{plugin.command}`"
    try:
        return subprocess.run(
            [plugin.command, *plugin.args],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PLUGIN_SECONDS,
            check=True,
        ).stdout
    except FileNotFoundError:
        undetermined(f"{name} was not found.", plugin.install_hint.strip() or "Install it, or put it on PATH.")
    except OSError as error:
        undetermined(f"{name} cannot be run: {error.strerror}.", "Check the kubeconfig's `exec.command`.")
    except subprocess.CalledProcessError as error:
        undetermined(f"{name} failed with exit code {error.returncode}.", "`kubectl version` shows what it prints.")
    except subprocess.TimeoutExpired:
        undetermined(f"{name} did not finish in {_PLUGIN_SECONDS} seconds.", "Sign in with `kubectl version` first.")


def _cluster_info(cluster: Cluster) -> Tree:
    extensions = {entry.name: entry.extension for entry in cluster.extensions}
    info = {
        "server": cluster.server,
        "tls-server-name": cluster.tls_server_name,
        "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify or None,
        "certificate-authority-data": base64.b64encode(certificate_authority(cluster)).decode(),
        "proxy-url": cluster.proxy_url,
        "disable-compression": cluster.disable_compression or None,
        "config": extensions.get(_PLUGIN_EXTENSION),
    }
    return without_empty(info)


def _bearer(token: str) -> str:
    token = token.strip()
    # The HTTP library would refuse such a header too, but by quoting it.
    if not (token and token.isascii() and token.isprintable()):
        undetermined("The kubeconfig's token cannot be used: it is blank, or is not one line of ASCII text.")
    return f"Bearer {token}"


def _data_or_file(data: bytes, path: str) -> bytes:
    return _read(path) if path and not data else data


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        undetermined(f"A certificate, key or token file that the kubeconfig names cannot be read: {error.strerror}.")
