"""Reads the tools' output. Only a recognised success passes.

Sources: Samples/0_Introduction/vectorAdd in NVIDIA/cuda-samples, dcgmi/Diag.cpp in NVIDIA/DCGM, and src/common.cu in
NVIDIA/nccl-tests.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .results import Outcome, Verdict, not_tested

CANNOT_START = 125
"""How our scripts exit when they cannot prepare a test."""
_NEVER_RAN = (CANNOT_START, 126, 127)
_MOST_LINES, _LONGEST_LINE = 8, 300
_TROUBLE = re.compile(r"fail|error|warn|unable|cannot|not found", re.IGNORECASE)
_WRONG_VALUES = re.compile(r"^# Out of bounds values *: (\d+) ", re.MULTILINE)
_BANDWIDTH = re.compile(r"^# Avg bus bandwidth *: (\d+(?:\.\d+)?(?:e[-+]\d+)?)(?:\s|$)", re.MULTILINE)


def telling_lines(log: str) -> tuple[str, ...]:
    """The last lines that speak of trouble, or else the last lines."""
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    return _shortened([line for line in lines if _TROUBLE.search(line)] or lines)


def _shortened(lines: list[str]) -> tuple[str, ...]:
    # Control characters would act on a terminal, and XML cannot hold them.
    printable = ("".join(filter(str.isprintable, line[:_LONGEST_LINE])) for line in lines[-_MOST_LINES:])
    return tuple(printable)


def _without_success(log: str, exit_code: int) -> Verdict:
    if exit_code in _NEVER_RAN:
        return not_tested("the test's program could not be started", telling_lines(log))
    if exit_code:
        return Verdict(Outcome.FAILED, f"exit status {exit_code}", telling_lines(log))
    return not_tested("the output was not understood", telling_lines(log))


def judge_cuda(log: str, exit_code: int, devices: int) -> Verdict:
    passes = sum(line.strip() == "Test PASSED" for line in log.splitlines())
    if exit_code == 0 and passes == devices:
        return Verdict(Outcome.PASSED, f"{devices} devices" if devices > 1 else "1 device")
    return _without_success(log, exit_code)


def judge_nccl(log: str, exit_code: int, floor: int | None) -> Verdict:
    wrong, average = _WRONG_VALUES.search(log), _BANDWIDTH.search(log)
    if wrong and wrong[1] != "0":
        return Verdict(Outcome.FAILED, f"{wrong[1]} wrong values", telling_lines(log))
    if exit_code or not wrong or not average or float(average[1]) == 0:
        return _without_success(log, exit_code)
    speed = float(average[1])
    if floor is None:
        return Verdict(Outcome.MEASURED, f"{speed:.1f} GB/s, and no floor is known", bandwidth=speed)
    if speed < floor:
        return Verdict(Outcome.FAILED, f"{speed:.1f} GB/s is below the floor of {floor}", telling_lines(log), speed)
    return Verdict(Outcome.PASSED, f"{speed:.1f} GB/s, floor {floor}", bandwidth=speed)


class _Check(NamedTuple):
    """One of DCGM's tests, on one GPU or on all."""

    is_software: bool
    name: str
    status: str
    remarks: list[str]


def judge_dcgm(log: str, exit_code: int, level: int) -> Verdict:
    try:
        checks, runtime_error = _read_diagnostic(log)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return _without_success(log, exit_code)
    if failed := [check for check in checks if check.status == "fail"]:
        return Verdict(Outcome.FAILED, f"{_names(failed)} failed", _remarks(failed))
    if runtime_error:
        return not_tested("DCGM could not run its diagnostics", _shortened([runtime_error]))
    if exit_code or any(check.status not in ("pass", "warn", "skip", "not run") for check in checks):
        return _without_success(log, exit_code)
    ran = [check for check in checks if check.status in ("pass", "warn")]
    skipped = [check for check in checks if check.status in ("skip", "not run")]
    if not ran or (level > 1 and all(check.is_software for check in ran)):
        return not_tested(f"DCGM skipped {_names(skipped) or 'its tests'}", _remarks(skipped))
    warned = [check for check in ran if check.status == "warn"]
    details = [f"level {level}"]
    if warned:
        details.append(f"warnings from {_names(warned)}")
    if skipped:
        details.append(f"skipped {_names(skipped)}")
    return Verdict(Outcome.PASSED, "; ".join(details), _remarks(warned))


def _read_diagnostic(log: str) -> tuple[list[_Check], str]:
    """The host engine prints a few lines before the JSON."""
    document, _ = json.JSONDecoder().raw_decode(log, ("\n" + log).index("\n{"))
    report = document["DCGM Diagnostic" if "DCGM Diagnostic" in document else "DCGM GPU Diagnostic"]
    checks = [check for category in report.get("test_categories") or [] for check in _checks(category)]
    return checks, str(report.get("runtime_error") or document.get("runtime_error") or "")


def _checks(category: dict[str, Any]) -> Iterator[_Check]:
    for test in category["tests"]:
        # An error that belongs to no GPU is only in the summary.
        summaries = [test["test_summary"]] if "test_summary" in test else []
        for result in (*test.get("results", []), *summaries):
            gpu = result.get("entity_id", result.get("gpu_id", result.get("gpu_ids")))
            subject = test["name"] if gpu is None else f"{test['name']}, GPU {gpu}"
            warnings = result.get("warnings", [])
            texts = [warnings] if isinstance(warnings, str) else [each["warning"] for each in warnings]
            remarks = [f"{subject}: {text}" for text in texts]
            yield _Check(category["category"] == "Deployment", str(test["name"]), result["status"].lower(), remarks)


def _names(checks: list[_Check]) -> str:
    return ", ".join(dict.fromkeys(check.name for check in checks))


def _remarks(checks: list[_Check]) -> tuple[str, ...]:
    return _shortened([remark for check in checks for remark in check.remarks])
