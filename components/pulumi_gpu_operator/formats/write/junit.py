"""The acceptance tests' results as JUnit XML."""

from xml.etree import ElementTree

from pulumi_gpu_operator.stack.verify.results import Acceptance, Outcome

# CI systems show a skipped test as a success, so one that could not run is an error.
_ELEMENTS = {Outcome.FAILED: "failure", Outcome.NOT_TESTED: "error"}


def junit_xml(acceptance: Acceptance) -> str:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name="gpuop verify",
        tests=str(len(acceptance.results)),
        failures=str(len(acceptance.having(Outcome.FAILED))),
        errors=str(len(acceptance.having(Outcome.NOT_TESTED))),
    )
    for result in acceptance.results:
        outcome, detail, log, _ = result.verdict
        case = ElementTree.SubElement(suite, "testcase", classname=result.pool, name=f"{result.test} on {result.place}")
        if outcome in _ELEMENTS:
            ElementTree.SubElement(case, _ELEMENTS[outcome], type=outcome.value, message=detail).text = "\n".join(log)
        else:
            ElementTree.SubElement(case, "system-out").text = "\n".join((f"{outcome}: {detail}", *log))
    if acceptance.notes:
        ElementTree.SubElement(suite, "system-out").text = "\n".join(acceptance.notes)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True)
