"""Results as JUnit XML: a suite for each column, and a test for each try of a case."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from runs.evals.models import Trial
from runs.evals.reports.results import Results
from swarmstudio.text import fit_for_xml


def write(results: Results) -> bytes:
    root = Element("testsuites", name=results.eval.team.name)
    for position, total in enumerate(results.totals):
        name = f"{results.eval.team.name} · {total.column.model}" if total.column.model else results.eval.team.name
        # The version is left out where it can be, so that CI follows a test from one change to the next.
        if any(other.column.version_id != total.column.version_id for other in results.totals):
            name += f" · {total.column.version}"
        suite = SubElement(root, "testsuite", name=name)
        for row in results.rows:
            for trial in row.cells[position].trials:
                _add_test(suite, f"{row.number}. {row.case.title} [{trial.attempt}]", trial)
        _count(suite)
    _count(root)
    indent(root)
    return ('<?xml version="1.0" encoding="UTF-8"?>\n' + fit_for_xml(tostring(root, "unicode"))).encode()


def _add_test(suite: Element, name: str, trial: Trial) -> None:
    test = SubElement(suite, "testcase", name=name, classname=suite.attrib["name"], time=f"{trial.seconds:.3f}")
    if trial.status == Trial.Status.UNCOUNTED:
        # An error and not a skip, or CI would pass an eval that tested nothing.
        SubElement(test, "error", type="uncounted", message=trial.why_uncounted)
    elif trial.status not in Trial.COUNTED:
        SubElement(test, "skipped", message="It did not finish.")
    elif trial.failures:
        lines = [f"{failure['check']}: {failure['message']}" for failure in trial.failures]
        check = trial.failures[0]["check"]
        fault = SubElement(test, "error" if check == "completed" else "failure", type=check, message=lines[0])
        fault.text = "\n".join(lines)
    if trial.run_ids:
        SubElement(test, "system-out").text = "\n".join(f"/runs/{run_id}/" for run_id in trial.run_ids)


def _count(element: Element) -> None:
    for attribute, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        element.set(attribute, str(len(list(element.iter(tag)))))
    element.set("time", f"{sum(float(test.attrib['time']) for test in element.iter('testcase')):.3f}")
