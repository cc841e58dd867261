"""Picks a cluster and credentials by the rules of kubectl and of Pulumi's Kubernetes provider."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

import yaml

from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.tree import Tree

NO_CLUSTER = "no-cluster"
_FILES = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_CHOOSE_ONE = "Set KUBECONFIG, or the `kubeconfig` and `context` of the command or of the Kubernetes provider."
_POD_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


@dataclass(frozen=True)
class Target:
    kubeconfig: str | Path | None = field(default=None, repr=False)
    """A path or the text itself. None means KUBECONFIG, then ~/.kube/config, then the pod's own account."""
    context: str | None = None
    cluster: str | None = None
    """A cluster of the kubeconfig, in place of the context's."""


def select(target: Target) -> tuple[Tree, Tree]:
    """The kubeconfig's entries for the target's cluster and user."""
    documents = [_load(source) for source in _sources(target)]

    def named(section: str, name: object) -> Tree | None:
        for document in documents:
            for entry in document.get(f"{section}s") or []:
                # As text, since YAML takes an unquoted name such as 2024-01-31 for a date.
                if str(entry.get("name")) == str(name):
                    return entry.get(section) or {}
        return None

    def required(section: str, name: object) -> Tree:
        if (entry := named(section, name)) is None:
            undetermined(f"The kubeconfig has no {section} named `{name}`.")
        return entry

    current = target.context or next(filter(None, (document.get("current-context") for document in documents)), None)
    if not current and not target.cluster:
        if not target.kubeconfig and "KUBERNETES_SERVICE_HOST" in os.environ:
            return _own_pod()
        undetermined("No kubeconfig with a current context was found.")
    context = required("context", current) if current else {}
    cluster = required("cluster", target.cluster or context.get("cluster"))
    if not cluster.get("server"):
        undetermined("The kubeconfig's cluster has no server.")
    return cluster, named("user", context.get("user")) or {}


def is_text(kubeconfig: str) -> bool:
    """Whether it is the document itself, and not a path."""
    return "\n" in kubeconfig or kubeconfig.lstrip().startswith("{")


def undetermined(message: str, fix: str = _CHOOSE_ONE) -> NoReturn:
    raise refusal(Finding(NO_CLUSTER, "error", (), message, fix)) from None


def _sources(target: Target) -> list[str | Path]:
    if not target.kubeconfig:
        listed = os.environ.get("KUBECONFIG") or str(Path.home() / ".kube" / "config")
        return [Path(path) for path in listed.split(os.pathsep) if Path(path).is_file()]
    text = str(target.kubeconfig)
    return [text if is_text(text) else Path(text).expanduser()]


def _load(source: str | Path) -> Tree:
    # The causes are left out of the messages: a parser's error quotes the text, and the text holds credentials.
    try:
        document: Tree = yaml.load(source.read_bytes() if isinstance(source, Path) else source, yaml.CSafeLoader) or {}
        for section in ("cluster", "user", "context"):
            for entry in document.get(f"{section}s") or []:
                _anchor(entry.get(section) or {}, source.parent if isinstance(source, Path) else Path())
    except OSError as error:
        undetermined(f"The kubeconfig file cannot be read: {error.strerror}.")
    except ValueError:
        undetermined("The kubeconfig is not valid: an unquoted value looks like a date or a number, and is none.")
    except (yaml.YAMLError, AttributeError, TypeError):
        undetermined("The kubeconfig is not valid.")
    return document


def _anchor(entry: Tree, folder: Path) -> None:
    """Makes the entry's paths absolute: they are relative to the file that holds them."""
    for key in _FILES:
        if entry.get(key):
            entry[key] = str((folder / entry[key]).absolute())
    plugin = entry.get("exec") or {}
    if os.sep in (plugin.get("command") or ""):
        plugin["command"] = str((folder / plugin["command"]).absolute())


def _own_pod() -> tuple[Tree, Tree]:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    authority, token = str(_POD_ACCOUNT / "ca.crt"), str(_POD_ACCOUNT / "token")
    return {"server": server, "certificate-authority": authority}, {"tokenFile": token}
