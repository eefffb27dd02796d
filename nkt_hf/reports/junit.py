"""Checked texts as JUnit XML, which CI services show as tests: a suite for each text, and a case for each claim."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from nkt_hf.checking.results import SUPPORTS, TextVerdict
from nkt_hf.data.files.text_rows import TextRow
from nkt_hf.reports.explanations import explanation, headline, plain_line

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_report(answered: Iterable[tuple[TextRow, TextVerdict | str]]) -> bytes:
    """A claim that is not supported is a failure. A string answer is an error, and a text with no claim is skipped."""
    report = Element("testsuites", name="nkt check")
    report.extend([_suite(plain_line(row.place), answer) for row, answer in answered])
    for group in (report, *report):
        for attribute, tag in _COUNTED.items():
            group.set(attribute, str(len(group.findall(f".//{tag}"))))
    indent(report)
    return tostring(report, encoding="utf-8", xml_declaration=True) + b"\n"


def _suite(place: str, answer: TextVerdict | str) -> Element:
    suite = Element("testsuite", name=place)

    def case(name: str) -> Element:
        return SubElement(suite, "testcase", classname=place, name=plain_line(name))

    if isinstance(answer, str):
        SubElement(case("The text"), "error", message=plain_line(answer))
        return suite
    if not answer.claims:
        SubElement(case("The text"), "skipped", message="It makes no claim.")
    for number, sentence in enumerate(answer.claims, 1):
        own = case(f"{number}. {sentence.text}")  # Services merge the cases that have one name.
        if sentence.label != SUPPORTS:
            message = headline(sentence, sentence.spans)
            failure = SubElement(own, "failure", type=sentence.label, message=message)
            failure.text = "\n".join([message, *explanation(sentence, answer.unread)])
    if answer.unread:
        lines = (plain_line(f"Skipped {name}: {cause}") for name, cause in answer.unread.items())
        SubElement(suite, "system-err").text = "\n".join(lines)
    return suite
