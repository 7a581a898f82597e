"""The summary table, and the same as JUnit XML."""

from __future__ import annotations

import re
from xml.etree import ElementTree

from .results import NOT_RUN, PASSED, Gate, Results, TestResult

COLUMNS = {
    "passed": lambda test: test.code in PASSED,
    "failed": lambda test: test.failed and test.code != "UNRESOLVED",
    "unresolved": lambda test: test.code == "UNRESOLVED",
    "xfail": lambda test: test.code == "XFAIL",
    "unsupported": lambda test: test.code == "UNSUPPORTED",
    "built": lambda test: test.code == "BUILT",
    "not run": lambda test: test.code == NOT_RUN,
}
ALWAYS_SHOWN = ("passed", "failed", "unsupported")
# XML 1.0 has no way to write these, not even as references.
NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def summary(results: Results) -> str:
    groups = _by_suite(results)
    shown = [
        name
        for name, counts in COLUMNS.items()
        if name in ALWAYS_SHOWN or any(map(counts, results.tests))
    ]
    rows = [["suite", "target", *shown, "result"]]
    for suite_id, tests in groups.items():
        counts = [str(sum(map(COLUMNS[name], tests))) for name in shown]
        rows.append([*suite_id.split("/", 1), *counts, _verdict(results, suite_id, tests)])
    widths = [max(len(row[at]) for row in rows) for at in range(len(rows[0]))]
    lines = []
    for row in rows:
        names = [cell.ljust(width) for cell, width in zip(row[:2], widths)]
        numbers = [cell.rjust(width) for cell, width in zip(row[2:-1], widths[2:])]
        lines.append("  ".join([*names, *numbers, row[-1]]))
    return "\n".join(lines) + "\n" if groups else ""


def junit(results: Results) -> str:
    root = ElementTree.Element("testsuites")
    for suite_id, tests in _by_suite(results).items():
        element = _add(root, "testsuite", name=suite_id)
        gate = results.targets.get(suite_id, Gate("ready"))
        for test in tests:
            _add_case(element, test, gate)
    # A report must not look green when the run was not.
    failures = results.problems if any(t.ran for t in results.tests) else results.errors()
    if failures:
        element = _add(root, "testsuite", name="offconf")
        case = _add(element, "testcase", classname="offconf", name="run")
        _add(case, "error", message="; ".join(failures))
    for element in [*root, root]:
        for name, tag in [("tests", "testcase"), ("failures", "failure"), ("errors", "error")]:
            element.set(name, str(len(list(element.iter(tag)))))
        element.set("skipped", str(len(list(element.iter("skipped")))))
    text = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _add_case(parent: ElementTree.Element, test: TestResult, gate: Gate) -> None:
    seconds = f"{test.seconds:.3f}"
    case = _add(parent, "testcase", classname=test.suite_id, name=test.name, time=seconds)
    if test.code == NOT_RUN:
        _add(case, "error" if gate.fatal else "skipped", message=f"not run: {gate.reason}")
    elif test.failed:
        _add(case, "failure", message=test.code).text = _clean(test.output)
    elif test.code == "UNSUPPORTED":
        _add(case, "skipped", message=test.output)
    elif test.code not in PASSED:
        _add(case, "skipped", message="expected to fail" if test.code == "XFAIL" else "only built")


def _add(parent: ElementTree.Element, tag: str, **values: str) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {key: _clean(text) for key, text in values.items()})


def _clean(text: str) -> str:
    return NOT_XML.sub("\ufffd", text)


def _by_suite(results: Results) -> dict[str, list[TestResult]]:
    groups: dict[str, list[TestResult]] = {suite_id: [] for suite_id in results.targets}
    for test in sorted(results.tests, key=lambda test: test.name):
        groups.setdefault(test.suite_id, []).append(test)
    return {suite_id: groups[suite_id] for suite_id in sorted(groups)}


def _verdict(results: Results, suite_id: str, tests: list[TestResult]) -> str:
    gate = results.targets.get(suite_id, Gate("ready"))
    if not gate.ready:
        return f"{gate.state.upper() if gate.fatal else gate.state}: {gate.reason}"
    if any(test.failed for test in tests):
        return "FAILED"
    if any(test.code == "BUILT" for test in tests):
        return "built"
    return "ok" if any(test.ran for test in tests) else "no test ran"
