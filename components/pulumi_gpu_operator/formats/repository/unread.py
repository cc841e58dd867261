"""Files that plainly install a chart, in a form that no reader takes: scripts, templates and programs."""

import hashlib
import re
from collections.abc import Iterable, Iterator

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.formats.read.installs import Install
from pulumi_gpu_operator.formats.read.installs.install import mentions
from pulumi_gpu_operator.formats.read.installs.objects import may_hold_install

UNREAD = "unread"
_INSTALLS = re.compile(
    rb"""kind["']?: *["']?(Subscription|HelmRelease|Application(Set)?|HelmChart\w*|HelmApp|NVIDIADriver|GPUCluster)\b"""
    rb"|apiVersion: *nvidia\.com/|Operator(Args)?\(|\bpulumi_gpu_operator\b"
    rb"""|(?i:\bchart(_?name|_ref)?)["']? *[:=] *["']?[\w/.:-]{0,200}[oO]perator"""
)
_HELM_COMMAND = re.compile(rb"\bhelm\b.{0,200} (install|upgrade|uninstall) ")
_COMMENT = re.compile(rb"^[ \t]*#(?!@).*\n?", re.MULTILINE)


def installing_passages(chart: str, data: bytes) -> Iterator[bytes]:
    """The YAML documents that install the chart, or all of another kind of file, without comments."""
    code = _COMMENT.sub(b"", data.replace(b"\0", b"").replace(b"\r\n", b"\n")).replace(b"\\\n", b" ")
    for document in re.split(rb"^---.*$", code, flags=re.MULTILINE):
        if not may_hold_install(chart, document):
            continue
        commands = [line for line in document.splitlines() if _HELM_COMMAND.search(line)]
        ours = [line for line in commands if mentions(chart, line)]
        # A command's variables may be defined anywhere around it.
        is_open = any(b"$" in line or b"{{" in line for line in ours or commands)
        if is_open or _INSTALLS.search(document):
            yield document.strip()
        else:
            yield from map(bytes.strip, ours)


def unread_installs(chart: str, name: str, data: bytes, why: Iterable[Finding] = ()) -> list[Install]:
    """One, or none for a file that only mentions the chart."""
    passages = list(installing_passages(chart, data))
    if not passages:
        return []
    message = "This installs the operator in a form that is not read."
    fix = "Check what it renders with `gpuop impact`, or list it under `ignore` in .gpuop.yaml."
    findings = list(why) or [Finding("values-elsewhere", "warning", (), message, fix, file=name)]
    return [unreadable_install(chart, name, b"\0".join(passages), findings)]


def unreadable_install(chart: str, name: str, data: bytes, why: Iterable[Finding]) -> Install:
    content = hashlib.sha256(data).hexdigest()
    return Install(
        chart, UNREAD, name, UNREAD, unresolved=tuple(why), uninterpreted=(content,), files=frozenset([name])
    )
