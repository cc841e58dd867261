"""Asks the user's registry which images it has, by the OCI distribution API."""

import os
import ssl
from collections.abc import Iterable
from urllib.request import parse_http_list

import httpx2

from pulumi_gpu_operator.core.kubernetes.registries import split_host
from pulumi_gpu_operator.core.tree import get, without_empty
from pulumi_gpu_operator.fleet.mirror import name_and_version

from .logins import Login, Logins, refuse

_TIMEOUT_SECONDS = 15
# A registry may answer 404 for a manifest of a type that was not asked for.
_MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)


def missing(references: Iterable[str], plain_http: bool = False) -> list[str]:
    """Those that their registry lacks."""
    logins = Logins()
    with httpx2.Client(verify=_tls(), timeout=_TIMEOUT_SECONDS, follow_redirects=True) as http:
        return [reference for reference in references if not _has(http, logins, reference, plain_http)]


def _has(http: httpx2.Client, logins: Logins, reference: str, plain_http: bool) -> bool:
    name, version = name_and_version(reference)
    host, repository = split_host(name)
    tag_or_digest = version.rpartition("@")[2].removeprefix(":") or "latest"
    url = f"{_address(host, plain_http)}/v2/{repository}/manifests/{tag_or_digest}"
    headers = {"Accept": ", ".join(_MANIFEST_TYPES)}
    try:
        response = http.head(url, headers=headers)
        # A login is for this registry, and not for one that it redirects to.
        if response.status_code == 401 and response.url.netloc == httpx2.URL(url).netloc:
            response = _ask_with_login(http, response, logins.find(host, repository), repository)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        if "SSL" in str(error):
            fix = "Name its CA's file in REQUESTS_CA_BUNDLE, or pass --plain-http if it has no TLS."
            refuse(f"{host} did not complete a TLS handshake.", fix)
        refuse(f"{host} cannot be reached.", "Check its address and your network.")
    if response.status_code in (401, 403):
        refuse(f"{host} refused access.", f"Run `docker login {host}`.")
    if response.status_code not in (200, 404):
        refuse(f"{host} answered {response.status_code} for {reference}.")
    return response.status_code == 200


def _ask_with_login(http: httpx2.Client, refused: httpx2.Response, login: Login, repository: str) -> httpx2.Response:
    """Repeats a request in the way that its 401 asks for."""
    request = refused.request
    scheme, challenge = _challenge(refused)
    if scheme != "bearer":
        return http.send(request, auth=login.basic())
    token = login.registrytoken or _token(http, request.url, challenge, login, repository)
    if not token:
        return refused
    request.headers["Authorization"] = f"Bearer {token}"
    return http.send(request)


def _challenge(response: httpx2.Response) -> tuple[str, dict[str, str]]:
    scheme, _, listed = response.headers.get("WWW-Authenticate", "").partition(" ")
    pairs = (item.partition("=") for item in parse_http_list(listed))
    return scheme.lower(), {name.lower(): value.strip('"') for name, _, value in pairs}


def _token(http: httpx2.Client, registry: httpx2.URL, challenge: dict[str, str], login: Login, repository: str) -> str:
    """From the registry's token service. Empty where that refuses the login."""
    realm = httpx2.URL(challenge.get("realm", ""))
    service = f"The token service of {registry.netloc.decode()}"
    if registry.scheme == "https" and realm.scheme != "https" and not login.is_empty():
        refuse(f"{service} has no TLS, so your login was not sent to it.")
    query = without_empty({"service": challenge.get("service"), "scope": f"repository:{repository}:pull"})
    if login.identitytoken:
        form = {**query, "grant_type": "refresh_token", "refresh_token": login.identitytoken, "client_id": "gpuop"}
        response = http.post(realm, data=form, follow_redirects=False)
    else:
        response = http.get(realm.copy_merge_params(query), auth=login.basic())
    # OAuth refuses a refresh token with 400.
    if response.status_code in (400, 401, 403):
        return ""
    try:
        answer = response.json()
    except ValueError:
        answer = None
    token = get(answer, "token") or get(answer, "access_token")
    if not token:
        refuse(f"{service} answered {response.status_code}, with no token.")
    return str(token)


def _address(host: str, plain_http: bool) -> str:
    if host == "docker.io":
        return "https://registry-1.docker.io"
    # Container runtimes, too, expect no TLS of a registry on their own machine.
    is_local = host.partition(":")[0] in ("localhost", "127.0.0.1")
    return f"http://{host}" if plain_http or is_local else f"https://{host}"


def _tls() -> ssl.SSLContext:
    context = httpx2.create_ssl_context()
    # Container tools accept a private CA that lacks the extensions which Python 3.13 demands.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if bundle := os.environ.get("REQUESTS_CA_BUNDLE"):
        try:
            context.load_verify_locations(bundle)
        except OSError:
            refuse(f"REQUESTS_CA_BUNDLE names {bundle}, which is not a file of PEM certificates.")
    return context
