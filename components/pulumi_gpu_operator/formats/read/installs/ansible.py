"""Ansible's kubernetes.core.helm task, in a playbook or a file of tasks. Its Jinja templates are not run."""

from collections.abc import Iterator

from pulumi_gpu_operator.formats.read.source import Source

from .install import Context, Draft, Install

_MODULES = ("kubernetes.core.helm", "community.kubernetes.helm", "helm")
_TASK_LISTS = ("pre_tasks", "tasks", "post_tasks", "handlers", "block", "rescue", "always")
_TEMPLATE = r"\{\{|\{%"


def read(context: Context, tasks: Source) -> Iterator[Install]:
    for task in tasks.items(()):
        for key in _TASK_LISTS:
            yield from read(context, task.at(key))
        for module in _MODULES:
            yield from _install(context, task.at((module,)))


def _install(context: Context, task: Source) -> Iterator[Install]:
    name = _argument(task, "name")
    draft = Draft(context, "ansible", task, name.text(()) or "", _TEMPLATE)
    chart = task.text("chart_ref")
    is_ours = context.is_chart(chart) or (draft.is_unknown(chart) and context.is_chart(name.text(())))
    if not is_ours or _argument(task, "state").text(()) == "absent":
        return
    draft.fact("version", task.at("chart_version"))
    draft.fact("namespace", _argument(task, "namespace"))
    draft.fact("releaseName", name)
    if cluster := task.text("context") or task.text("kube_context"):
        draft.depends_on(cluster.encode())
    for part in (task.at("chart_ref"), task.at("values_files"), task.at("set_values")):
        if draft.is_unknown(part.tree):
            draft.unknown_value(part)
    for file in task.items("values_files"):
        draft.add_reference(file)
    draft.add_values(_argument(task, "values"))
    # Helm applies every --set before any --set-string.
    for entry in sorted(task.items("set_values"), key=lambda each: each.text("value_type") == "string"):
        text, kind = draft.known_text(entry.at("value")), entry.text("value_type") or "raw"
        if text is None or kind not in ("raw", "string"):
            draft.unknown_value(entry)
        else:
            draft.add_flag(entry, text, kind == "string")
    if task.at("reuse_values").tree:
        draft.elsewhere(task.at("reuse_values"), "The values that the release already has are not known.")
    draft.not_applied(task.at("post_renderer"))
    yield draft.finish()


def _argument(task: Source, alias: str) -> Source:
    """The module takes these with or without `release_`."""
    full = task.at(f"release_{alias}")
    return task.at(alias) if full.missing else full
