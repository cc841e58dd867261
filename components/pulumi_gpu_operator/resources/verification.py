"""Holds an update, and all that depends on the operator, until the acceptance tests have run."""

import asyncio
import json
from typing import Any

import pulumi

from pulumi_gpu_operator.cluster.report import redact
from pulumi_gpu_operator.cluster.verify import run_tests
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.tree import digest
from pulumi_gpu_operator.stack.verify.results import Outcome, Result
from pulumi_gpu_operator.stack.verify.triggers import what_matters

from .guard import Guard
from .hooks import deferred_list, in_thread, resource_of
from .lone_drivers import LoneDrivers
from .provider import ProviderCluster, object_identity
from .recorded_step import RecordedStep

_MOST_SHOWN = 12


class Verification:
    def __init__(
        self,
        name: str,
        guard: Guard,
        policy: pulumi.Resource,
        drivers: LoneDrivers,
        cluster: ProviderCluster,
        after: pulumi.Resource,
    ) -> None:
        self._guard, self._cluster, self._witness = guard, cluster, object_identity(policy)
        settings = deferred_list(lambda: [what_matters(guard.config, [each.manifest["spec"] for each in drivers])])
        # A policy that is made anew means a new install, perhaps in another cluster.
        install = self._witness["metadata"].apply(lambda metadata: (metadata or {}).get("uid"))
        revision = when_resolved(digest, [settings, install])
        step = RecordedStep(f"{name}-verify", revision, self._run, cluster, [after])
        self.record = step.record(f"{name}-verify-result", "")
        self.result: pulumi.Output[Any] = self.record.input.apply(lambda text: json.loads(text) if text else None)

    async def _run(self, args: pulumi.ResourceHookArgs) -> str:
        """The result is one string, since the engine's cost grows with the number of values in the state."""
        settled, resource, loop = await self._guard.settled(), resource_of(args), asyncio.get_running_loop()
        secrets = {str(settled.at(path)) for path in settled.secret}

        def report(line: str) -> None:
            loop.call_soon_threadsafe(lambda: pulumi.log.info(line, resource, ephemeral=True))

        def finding(result: Result) -> Finding:
            rule = "verify-failed" if result.verdict.outcome is Outcome.FAILED else "not-tested"
            return Finding(rule, "error", (), redact("\n    ".join((str(result), *result.verdict.log)), secrets))

        connection = await self._cluster.connection_for_writing(self._witness)
        acceptance = await in_thread(run_tests, connection, settled.config, None, report)
        failed, untested = acceptance.having(Outcome.FAILED), acceptance.having(Outcome.NOT_TESTED)
        if failed or (untested and settled.config["verify.requireTested"]):
            fix = "The next `pulumi up` tests again, and `gpuop verify` does so at any time."
            headline = Finding("verify-failed", "error", (), acceptance.summary(), fix)
            raise refusal(headline, *map(finding, [*failed, *untested][:_MOST_SHOWN]))
        if untested:
            lines = (finding(result).message for result in untested[:_MOST_SHOWN])
            pulumi.log.warn("\n".join((*lines, "Run `gpuop verify` when these can be tested.")), resource)
        pulumi.log.info(" ".join((acceptance.summary(), *acceptance.notes)), resource)
        told = acceptance.as_json()
        for result in told["results"]:
            result.pop("log", None)
            result["detail"] = redact(result.get("detail", ""), secrets)
        return json.dumps(told, separators=(",", ":"))
