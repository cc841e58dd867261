"""Each way that a stack can install the GPU Operator or the Network Operator, read as one configuration."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pulumi_gpu_operator.clouds.oke.addon_facts import ADDONS
from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import UNKNOWN
from pulumi_gpu_operator.core.findings import ConfigError, Finding
from pulumi_gpu_operator.core.tree import Tree, map_scalars, merge, pick
from pulumi_gpu_operator.formats.read import Reading
from pulumi_gpu_operator.formats.read.assemble import assemble
from pulumi_gpu_operator.formats.read.command_line import add_install
from pulumi_gpu_operator.formats.read.detect import sort_documents
from pulumi_gpu_operator.formats.read.forms import Forms
from pulumi_gpu_operator.formats.read.installs import GPU_OPERATOR, NETWORK_OPERATOR
from pulumi_gpu_operator.formats.read.installs import Install as ChartInstall
from pulumi_gpu_operator.formats.read.installs.install import Context, is_chart
from pulumi_gpu_operator.formats.read.installs.objects import READERS_BY_KIND, helm_installs, is_own
from pulumi_gpu_operator.formats.read.manifests import ROOTS
from pulumi_gpu_operator.formats.read.source import Source
from pulumi_gpu_operator.resources.summary import FORMAT, SECRET
from pulumi_gpu_operator.stack.resolve.stored import stored_config

from .clusters import Cluster
from .node_pools import ADDON
from .resource import OURS, Resource

COMPONENTS = (f"{OURS}GpuOperator", f"{OURS}NetworkOperator")
_NVIDIA = "kubernetes:nvidia.com/"
# A HelmChartConfig is read with its HelmChart.
_WRAPPERS = READERS_BY_KIND.keys() - {"HelmChartConfig"}


@dataclass
class Install:
    root: Resource
    config: Config
    reading: Reading
    only: set[str] | None = None
    """Where the rest of the configuration is a stand-in: the URNs whose findings count."""


def is_addon(resource: Resource) -> bool:
    return resource.type.lower() == ADDON and resource.source.text("addonName") in ADDONS


def is_root(resource: Resource) -> bool:
    """Whether it is a Kubernetes resource that installs either operator, or is the GPU Operator's root resource."""
    is_policy = resource.type.startswith(_NVIDIA) and resource.kind in ROOTS
    return is_policy or _installs_chart(resource, GPU_OPERATOR) or _installs_chart(resource, NETWORK_OPERATOR)


def _installs_chart(resource: Resource, chart: str) -> bool:
    if resource.kind == "Release":
        source = resource.source
        if resource.properties.get("chart") is UNKNOWN:
            return is_chart(chart, source.text("name"), resource.name)
        return is_chart(chart, source.text("chart")) and "rocm" not in (source.text("repositoryOpts.repo") or "")
    if resource.kind in _WRAPPERS:
        return resource.mentions("operator") and any(helm_installs(Context(chart), resource.source))
    return False


def can_be_judged_alone(resource: Resource) -> bool:
    if resource.type in COMPONENTS or is_addon(resource):
        return True
    # The component answers for its children, and a patch means little without what it patches.
    if resource.is_inside(COMPONENTS) or resource.is_patch:
        return False
    if resource.kind and is_own(NETWORK_OPERATOR, Source({**resource.properties, "kind": resource.kind})):
        return True
    return is_root(resource) or (resource.type.startswith(_NVIDIA) and resource.kind == "NVIDIADriver")


def installs_in(cluster: Cluster, objects: list[Source], facts: Tree) -> Iterator[Install]:
    by_urn = {resource.urn: resource for resource in cluster.resources}
    summaries = {r.urn: config for r in cluster.resources if (config := _summary(r))}
    components = {urn: config for urn, config in summaries.items() if by_urn[urn].type in COMPONENTS}
    forms = sort_documents(source for source in objects if source.text("kind") not in _WRAPPERS)
    policies = [source for source in forms.policies if cluster.owners.get(source.file or "") not in components]
    charts = [r for r in cluster.resources if _installs_chart(r, GPU_OPERATOR)]
    nic_objects = [
        s for s in forms.of_chart(NETWORK_OPERATOR).policies if cluster.owners.get(s.file or "") not in components
    ]
    forms = replace(forms, network=None)

    for urn, config in components.items():
        config = replace(config, values=merge(facts, config.values))
        yield Install(by_urn[urn], config, Reading(config.release))
    if addons := [resource for resource in cluster.resources if is_addon(resource)]:
        root = next((r for r in addons if r.source.text("addonName") == "NvidiaGpuOperator"), addons[0])
        owner = summaries.get(cluster.owners.get(root.urn, ""))
        given = pick(owner.given, ("cluster", "infrastructure")) if owner else {}
        install = _read(root, Forms(addons=[r.source for r in addons]), merge(_without(facts, "version"), given))
        if owner and "pools" in owner.values:
            install.config.values["pools"] = owner.values["pools"]
        yield install
    for resource in charts:
        for index, wrapped in enumerate(_wrapped_installs(resource, objects)):
            install = _read_chart(resource, wrapped, replace(forms, policies=[]), facts)
            if install.config.values.get("policyKind") == "none" and policies:
                install = _read_chart(resource, wrapped, replace(forms, policies=[policies.pop(0)]), facts)
            # An ApplicationSet's further installs are for other clusters.
            yield replace(install, only={resource.urn}) if index else install
    for policy in policies:
        resource = by_urn[policy.file or ""]
        # A chart's own label is surer than the pack's release, which is for policies that were written by hand.
        own = replace(forms, policies=[policy], facts={})
        if resource.is_inside(("kubernetes:helm.sh/", OURS)):
            own.fact("version", policy.at(("metadata", "labels", "app.kubernetes.io/version")))
        yield _read(resource, own, _without(facts, *own.facts), resource.is_patch)
    yield from _network_installs(cluster, objects, nic_objects, forms.others, facts)
    driver_urns = {source.file or "" for source in forms.drivers}
    loose = {urn for urn in driver_urns if cluster.owners.get(urn) not in components}
    if loose and not charts and not policies:
        known = {"version": next(iter(components.values())).release.version} if components else {}
        options = merge(facts, known)
        if not forms.policies:
            # The policy is elsewhere, and must be taken to allow them.
            options["driver"] = {"useNvidiaDriverCRD": True}
        yield replace(_read(by_urn[min(loose)], replace(forms, policies=forms.policies[:1]), options), only=loose)


def _network_installs(
    cluster: Cluster, objects: list[Source], own: list[Source], others: list[Source], facts: Tree
) -> Iterator[Install]:
    """The Network Operator's chart with its custom resources, or those alone."""
    # The pack's release and namespace are the GPU Operator's.
    facts = _without(facts, "version", "chart", "namespace", "releaseName")
    charts = [r for r in cluster.resources if _installs_chart(r, NETWORK_OPERATOR)]
    for resource in charts:
        for index, wrapped in enumerate(_wrapped_installs(resource, objects, NETWORK_OPERATOR)):
            around = Forms(others=others, network=Forms(NETWORK_OPERATOR, policies=own))
            try:
                install = _read_chart(resource, wrapped, around, facts)
            except ConfigError as error:
                if any(finding.rule != "unknown-release" for finding in error.findings):
                    raise
                install = _of_unknown_release(resource, error.findings)
            yield replace(install, only={resource.urn}) if index else install
    if own and not charts:
        root = next(resource for resource in cluster.resources if resource.urn == own[0].file)
        install = _read(root, Forms(others=others, network=Forms(NETWORK_OPERATOR, policies=own)), facts)
        # The operator, and so its own settings, are someone else's.
        yield replace(install, only={source.file or "" for source in own})


def _of_unknown_release(resource: Resource, findings: list[Finding]) -> Install:
    """Helm can install it, so it only gets a warning, and the rest of the stack is still judged."""
    install = _read(resource, Forms(network=Forms(NETWORK_OPERATOR, values=[Source(UNKNOWN)])), {})
    install.reading.findings += (
        replace(each, severity="warning", message=f"{each.message} It is not checked.") for each in findings
    )
    return install


def _without(facts: Tree, *keys: str) -> Tree:
    return {key: value for key, value in facts.items() if key not in keys}


def _read(root: Resource, forms: Forms, options: Tree, patches: bool = False) -> Install:
    namespace = options.get("namespace") or (forms.facts["namespace"].text(()) if "namespace" in forms.facts else None)
    operators = (s for s in forms.others if (s.text("kind"), s.text("metadata.name")) == ("Deployment", "gpu-operator"))
    namespace = namespace or next((source.text("metadata.namespace") for source in operators), None)
    others = [
        source
        for source in forms.others
        if source.text("kind") != "ConfigMap" or not namespace or source.text("metadata.namespace") in (None, namespace)
    ]
    reading = assemble(
        replace(forms, others=others, facts=dict(forms.facts), findings=[*forms.findings]), options, patches
    )
    return Install(root, reading.resolve(derive=False), reading)


def _wrapped_installs(
    resource: Resource, objects: list[Source], chart: str = GPU_OPERATOR
) -> Sequence[ChartInstall | None]:
    """The chart installs that a resource of Flux, Argo CD or k3s describes. None stands for Pulumi's own Release."""
    if resource.kind == "Release":
        return [None]
    return list(helm_installs(Context(chart, objects=objects), resource.source))


def _read_chart(resource: Resource, wrapped: ChartInstall | None, around: Forms, facts: Tree) -> Install:
    forms = Forms(policies=around.policies, drivers=around.drivers, others=around.others, network=around.network)
    of_chart, source = around.network or forms, resource.source
    if wrapped:
        add_install(forms, wrapped)
    else:
        for fact, key in (("version", "version"), ("namespace", "namespace"), ("releaseName", "name")):
            of_chart.fact(fact, source.at(key))
        values = source.at("values")
        if not (values.tree is UNKNOWN or isinstance(values.tree, dict | None)):
            raise values.unreadable("Must be a map.")
        of_chart.values = [replace(values, tree={}) if values.tree is None else values]
    install = _read(resource, forms, _without(facts, *forms.facts))
    # The provider merges the files into `values` before a pack sees them, where it can.
    value_files = source.at("valueYamlFiles").tree
    lacking = {
        "`version` is not known": source.at("version").tree is UNKNOWN and "version" not in facts,
        "`valueYamlFiles` cannot be read here": value_files is UNKNOWN or bool(value_files),
    }
    notes = (Finding.not_checked("values-elsewhere", why) for why, holds in lacking.items() if holds)
    install.reading.findings.extend(notes)
    return install


def _summary(resource: Resource) -> Config | None:
    """The configuration of a component of ours. None in a preview that does not know all of it."""
    if not resource.type.startswith(OURS) or not (text := resource.source.text("summary")):
        return None
    stored = map_scalars(json.loads(text), lambda value: UNKNOWN if value == SECRET else value)
    if stored.get("format") != FORMAT:
        return None
    return stored_config(stored["given"], stored["values"])
