import re
from pathlib import Path

import pytest

import pulumi_gpu_operator
from pulumi_gpu_operator.formats.write.reference import rule_entries
from pulumi_gpu_operator.gpu.chart import OWN_KEYS, RENAMED
from pulumi_gpu_operator.stack.notices import NOTICES

MAKES_A_FINDING = re.compile(r'\b(?:Finding|Cause|hazard|warning|report|note)\(\s*"([a-z]+(?:-[a-z]+)+)"')


def test_every_id_that_a_finding_can_have_is_described():
    source = "".join(file.read_text() for file in Path(pulumi_gpu_operator.__file__).parent.rglob("*.py"))
    notices = {name for texts in NOTICES.values() for name in texts}
    assert set(MAKES_A_FINDING.findall(source)) - notices - set(rule_entries()) == set()
    assert [name for name in notices if source.count(f'"{name}"') < 2] == []


@pytest.mark.parametrize(
    ("subject", "words"),
    [
        ("driver-evicts", "gpuop impact"),
        ("node-feature-discovery.worker.tolerations", "nfd.worker.tolerations"),
        ("driver.nvidiaDriverCRD.enabled", "driver.useNvidiaDriverCRD"),
        ("operator.cleanupCRD", "onDestroy"),
    ],
)
def test_it_takes_what_a_finding_prints(gpuop, subject, words):
    assert words in gpuop("explain", subject).stdout


def test_every_key_of_the_chart_is_described(gpuop):
    assert [key for key in (*OWN_KEYS, *RENAMED) if gpuop("explain", key).exit_code] == []
