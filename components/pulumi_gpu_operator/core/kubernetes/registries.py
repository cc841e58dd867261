"""Registries that a cluster in an air gap cannot reach."""

import re

_PUBLIC = re.compile(
    r"(.+\.)?(nvcr\.io|ngc\.nvidia\.com|k8s\.io|k8s\.gcr\.io|docker\.io|quay\.io|ghcr\.io|redhat\.io|redhat\.com)"
    r"|gcr\.io|public\.ecr\.aws|mcr\.microsoft\.com|container-registry\.oracle\.com|registry\.suse\.com"
    # Amazon's own account, which serves the EFA device plugin.
    r"|602401143452\.dkr\.ecr\.[a-z0-9-]+\.amazonaws\.com"
)


def split_host(name: str) -> tuple[str, str]:
    """An image name's registry and path, by the rule that container runtimes use."""
    host, slash, path = name.partition("/")
    if slash and (re.search(r"[.:]", host) or host == "localhost"):
        return host, path
    return "docker.io", name if slash else f"library/{name}"


def is_public(reference: str) -> bool:
    return bool(_PUBLIC.fullmatch(split_host(reference)[0]))
