"""Whether a component may be deleted: the cluster must be the one that it is in, and no job may be using its GPUs."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import Tree, get

from .connection import Connection, NameNotFound, NoAnswer, Target, connect
from .existing import find_existing
from .jobs import describe_jobs, running_gpu_jobs
from .kubeconfig import select

FORCE_VARIABLE = "GPUOP_FORCE_DELETE"
GONE_VARIABLE = "PULUMI_K8S_DELETE_UNREACHABLE"


class Refused(Exception):
    """The message says why nothing may be deleted, and what to do."""


@dataclass(frozen=True)
class Subject:
    """What is to be deleted. Pulumi's state holds these fields by name."""

    name: str
    stack: str
    """`project/stack`, which is what FORCE_VARIABLE must hold."""
    protects_jobs: bool
    selectors: list[dict[str, str]] | None = None
    """The nodes whose jobs would stop. None is all of them."""
    witness: Tree | None = None
    """An object that the Kubernetes provider made, with its UID. None for what a cloud's API makes and deletes."""
    stops_upgrades: bool = False
    """Whether it has the policy by which the operator cordons nodes."""
    cluster_is_named: bool = True
    """False where nothing but the kubeconfig's current context says which cluster a cloud's nodes are in."""
    nic_resources: list[str] = field(default_factory=list)
    """With the Network Operator: a pod that holds one of these counts as a job too."""
    stops_nic_upgrades: bool = False
    """Whether it has a policy by which the Network Operator cordons nodes."""


@dataclass(frozen=True)
class Access:
    """The Kubernetes provider's settings."""

    kubeconfig: str | None = field(default=None, repr=False)
    context: str | None = None
    cluster: str | None = None
    delete_unreachable: str | bool | None = None

    @property
    def target(self) -> Target:
        return Target(self.kubeconfig, self.context, self.cluster)


class Home(NamedTuple):
    """The cluster that the subject was seen in."""

    server: str
    uid: str
    """Of `kube-system`, which lives exactly as long as its cluster."""


def home_of(connection: Connection) -> Home:
    return Home(connection.server, get(connection.get("v1", "Namespace", "kube-system"), "metadata.uid", ""))


def shows_subject(connection: Connection, subject: Subject) -> bool:
    """Whether the cluster itself shows that it is the subject's."""
    if subject.witness:
        return bool(get(connection.find(subject.witness), "metadata.uid") == subject.witness["metadata"]["uid"])
    return subject.cluster_is_named or bool(_nodes(connection, subject))


def clear_for_removal(subject: Subject, access: Access, home: Home | None) -> Connection | None:
    """Raises Refused, or returns the subject's cluster. None where there is no such cluster to clean up."""
    forced = os.environ.get(FORCE_VARIABLE) == subject.stack
    if not subject.witness and (forced or not subject.protects_jobs):
        # A cloud's API deletes it, so there is no wrong cluster to fear.
        return None
    try:
        connection = connect(access.target)
        if not _is_home(connection, subject, home):
            return None
        if subject.protects_jobs and not forced:
            _refuse_while_busy(connection, subject)
    except ConfigError as error:
        if forced or not subject.protects_jobs or _declared_gone(access, error):
            return None
        raise Refused(
            f"`{subject.name}` was not deleted, since its GPU jobs could not be checked. {error.findings[0].message}\n"
            f"Restore access and try again. If the cluster no longer exists, set {GONE_VARIABLE}=true."
            f" To delete without the check, set {FORCE_VARIABLE}={subject.stack}."
        ) from None
    return connection


def _is_home(connection: Connection, subject: Subject, home: Home | None) -> bool:
    """False for a cluster that was built anew in its place. Raises for any other."""
    here = home_of(connection)
    if home and here.uid == home.uid:
        return True
    # Another cluster may have nodes with the same labels, but no object with the same UID.
    if (subject.witness or not home) and shows_subject(connection, subject):
        return True

    problem = f"`{subject.name}` was not deleted: nothing shows that the cluster at {here.server} is the one it is in."
    if home:
        problem += f" It was installed in another, at {home.server}."
    if not subject.witness:
        raise Refused(
            f"{problem}\nPoint the kubeconfig at its cluster."
            f" To delete without checking for GPU jobs, set {FORCE_VARIABLE}={subject.stack}."
        )
    if home and home.server == here.server and _has_no_install(connection):
        return False
    raise Refused(
        f"{problem} The provider deletes by name, so it could delete another install here.\n"
        "Point the kubeconfig at its cluster. If that cluster no longer exists,"
        " take the component out of the state with `pulumi state delete --target-dependents URN`."
    )


def _has_no_install(connection: Connection) -> bool:
    existing = find_existing(connection)
    return not (existing.policy or existing.operator or existing.nfd_worker)


def _refuse_while_busy(connection: Connection, subject: Subject) -> None:
    if jobs := running_gpu_jobs(connection, _nodes(connection, subject), subject.nic_resources):
        raise Refused(
            f"`{subject.name}` was not deleted or replaced, since that would stop these GPU pods:\n"
            f"{describe_jobs(jobs)}\n"
            f"Wait for them to end. To stop them, run the same command with {FORCE_VARIABLE}={subject.stack}."
        )


def _nodes(connection: Connection, subject: Subject) -> set[str] | None:
    if subject.selectors is None:
        return None
    names = set()
    for selector in subject.selectors:
        labels = ",".join(f"{key}={value}" for key, value in selector.items())
        names |= {node["metadata"]["name"] for node in connection.list("v1", "Node", labels=labels)}
    return names


def _declared_gone(access: Access, error: ConfigError) -> bool:
    """From outside, a deleted cluster looks like one behind a VPN that is down. So the user must say which it is.

    Their word is not taken against a server that answers.
    """
    declared = "true" in (str(access.delete_unreachable).lower(), os.environ.get(GONE_VARIABLE))
    return declared and (isinstance(error, NameNotFound | NoAnswer) or not _names_a_cluster(access))


def _names_a_cluster(access: Access) -> bool:
    """Tools that delete a cluster often delete its context too."""
    try:
        select(access.target)
    except ConfigError:
        return False
    return True
