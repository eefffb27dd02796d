"""The author's own Word file, with a comment on what a check has flagged."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from nkt_hf.checking.results import SUPPORTS, SentenceVerdict, TextVerdict
from nkt_hf.documents.readers.office import saved_parts
from nkt_hf.documents.word_places import Place, Places
from nkt_hf.errors import DataError
from nkt_hf.reports.explanations import explanation, headline, plain_line

AUTHOR = "nkt check"
_CONTENT_TYPES = "[Content_Types].xml"
_COMMENTS_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.comments+xml"
_DAMAGED = "The draft cannot take comments, because its part {} is damaged. Save it again in Word."
_PRESERVE = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
# A comment goes around these, and not inside them. A run that holds a text box or ruby text is one too.
_UNBROKEN = ("r", "sdt", "fldSimple", "oMath", "oMathPara", "AlternateContent")
_ASIDES = {"footnote": "footnote", "endnote": "endnote", "txbxContent": "text box", "ftr": "footer"}


class _Comment(NamedTuple):
    """A comment's range and paragraphs. In an element other than `w:t`, offset 0 is before it and 1 is after it."""

    start: Place
    end: Place
    lines: tuple[str, ...]


def commented(draft: Path, result: TextVerdict) -> bytes:
    """Return a .docx file with a comment on each flagged span, or on the whole sentence where it has no spans.

    `result` is the check of `read_text(draft)`. A sentence is flagged if it is not supported, or cites a wrong source.
    """
    flagged = [one for one in result.claims if one.label != SUPPORTS or one.cited_correctly is False]
    if not flagged:
        return draft.read_bytes()
    parts = dict(saved_parts(draft))
    main = _related(parts.get("_rels/.rels", ()), "", "officeDocument")
    if main is None:
        raise DataError(_DAMAGED.format("_rels/.rels"))
    main_name, main_type = main
    places, body = Places(result.text, draft, parts), _Body(parts[main_name])
    # A merged cell is read once for each of its columns, so a comment can come twice.
    comments = list(dict.fromkeys(one for sentence in flagged for one in _comments(sentence, result, places, body)))

    comments_name, changed = _comments_part(parts, main_name, main_type)
    taken = (value for root in parts.values() for value in root.xpath("//@w:id", namespaces={"w": body.namespace}))
    ids = map(str, count(1 + max((int(value) for value in taken if value.isdecimal()), default=0)))
    numbered = {next(ids): comment for comment in comments}
    body.mark(numbered, ids)
    parts[comments_name].extend(body.comment(number, comment.lines) for number, comment in numbered.items())
    return _repacked(draft, {name: parts[name] for name in (main_name, comments_name, *changed)})


def _comments(sentence: SentenceVerdict, result: TextVerdict, places: Places, body: "_Body") -> Iterator[_Comment]:
    """Yield a sentence's comments. One that cannot stand on its words stands near them, and quotes the sentence."""
    whole = places.between(sentence.start, sentence.end)
    for spans in [[span] for span in sentence.spans] or [[]]:
        paragraphs = (spans and places.between(spans[0].start, spans[0].end)) or whole
        own = paragraphs[-1] if paragraphs else []  # Of a table's row, the last cell.
        holders = [_name(one) for one in own[0].element.iterancestors()] if own else []
        aside = next((_ASIDES[name] for name in holders if name in _ASIDES), None)
        lines = [headline(sentence, spans)]
        if aside or len(paragraphs) != 1:
            lines.append(plain_line(f"In the {aside or ('row' if 'tr' in holders else 'text')}: “{sentence.text}”"))
        yield _Comment(*body.range_of(own), (*lines, *explanation(sentence, result.unread)))


class _Body:
    """The main part of a document. It holds every comment, since Word shows none in a footer or a text box."""

    def __init__(self, root: etree._Element) -> None:
        self._root, self.namespace = root, etree.QName(root).namespace
        self._w = f"{{{self.namespace}}}"

    def range_of(self, places: Sequence[Place]) -> tuple[Place, Place]:
        """Return the range of some characters of one paragraph, or of what stands for them in the body."""
        if places and places[0].element.getroottree().getroot() is self._root:
            return _edge(places[0], is_end=False), _edge(places[-1], is_end=True)
        notes = places[0].element.iterancestors("{*}footnote", "{*}endnote") if places else ()
        for note in notes:
            for reference in self._root.iter(f"{note.tag}Reference"):
                if reference.get(f"{self._w}id") == note.get(f"{self._w}id"):
                    return self.range_of([Place(reference, 0)])
        run = self._closing_run()
        return Place(run, 0), Place(run, 1)

    def _closing_run(self) -> etree._Element:
        """Add an empty run at the end of the body."""
        paragraphs = self._root.xpath("//w:p[not(ancestor::w:p)]", namespaces={"w": self.namespace})
        if not paragraphs:
            paragraphs = [self._element("p")]
            self._root.find(f"{self._w}body").insert(0, paragraphs[0])
        return etree.SubElement(paragraphs[-1], f"{self._w}r")

    def mark(self, comments: Mapping[str, _Comment], ids: Iterator[str]) -> None:
        """Put in each comment's range, and the reference that shows it. `ids` gives unused ids."""
        starts = [(one.start, self._element("commentRangeStart", id=number)) for number, one in comments.items()]
        ends = [(one.end, self._element("commentRangeEnd", id=number)) for number, one in comments.items()]
        # A cut leaves the offsets before it valid, so the last comes first.
        for place, mark in sorted(starts + ends, key=lambda pair: -pair[0].offset):
            self._insert(mark, place, ids)
        for _, end in reversed(ends):
            # Inside a tracked insertion, the reference would go when the insertion is rejected.
            outermost = [end, *takewhile(lambda one: _name(one) != "p", end.iterancestors())][-1]
            outermost.addnext(self._element("r", self._element("commentReference", id=end.get(f"{self._w}id"))))

    def _insert(self, mark: etree._Element, place: Place, ids: Iterator[str]) -> None:
        """Put a mark between two runs. A run that has text on both sides of the place is split."""
        element, offset = place
        if _name(element) != "t":
            (element.addnext if offset else element.addprevious)(mark)
            return
        if 0 < offset < len(element.text):
            element.addnext(self._text(element.text[offset:]))
            element.text = element.text[:offset]
            element.attrib.update(_PRESERVE)
        run = element.getparent()
        formatting, cut = run.findall(f"{self._w}rPr"), run.index(element) + bool(offset)
        if cut == len(formatting):
            run.addprevious(mark)
            return
        if cut < len(run):
            rest = run.makeelement(run.tag, run.attrib)
            run.addnext(rest)
            rest.extend([*map(deepcopy, formatting), *run[cut:]])
            for change in rest.iterfind(f"{self._w}rPr/{self._w}rPrChange"):
                change.set(f"{self._w}id", next(ids))
        run.addnext(mark)

    def comment(self, number: str, lines: Sequence[str]) -> etree._Element:
        paragraphs = [self._element("p", self._element("r", self._text(line))) for line in lines]
        paragraphs[0][0].insert(0, self._element("rPr", self._element("b")))
        paragraphs[0].insert(0, self._element("r", self._element("annotationRef")))
        return self._element("comment", *paragraphs, id=number, author=AUTHOR, initials="nkt")

    def _text(self, text: str) -> etree._Element:
        element = self._root.makeelement(f"{self._w}t", _PRESERVE)
        element.text = text
        return element

    def _element(self, name: str, *children: etree._Element, **attributes: str) -> etree._Element:
        element = self._root.makeelement(self._w + name, {self._w + key: value for key, value in attributes.items()})
        element.extend(children)
        return element


def _name(element: etree._Element) -> str:
    return etree.QName(element).localname


def _edge(place: Place, is_end: bool) -> Place:
    """Return the place before or after a character, or before or after the unbroken element that holds it."""
    [*_, paragraph] = place.element.iterancestors("{*}p")
    inline = takewhile(lambda one: one is not paragraph, [place.element, *place.element.iterancestors()])
    [*_, outermost] = (one for one in inline if _name(one) in _UNBROKEN)
    if _name(place.element) == "t" and outermost is place.element.getparent():
        return Place(place.element, place.offset + is_end)
    return Place(outermost, int(is_end))


def _related(relationships: etree._Element, folder: str, kind: str) -> tuple[str, str] | None:
    """Return the name of the related part of some kind, and the full type of the relationship."""
    for one in relationships:
        if one.get("Type", "").endswith(f"/{kind}"):
            return posixpath.normpath(posixpath.join(folder, one.get("Target"))).lstrip("/"), one.get("Type")
    return None


def _comments_part(parts: dict[str, etree._Element], main_name: str, main_type: str) -> tuple[str, list[str]]:
    """Return the name of the comments' part, which is added if there is none, and the parts changed to list it."""
    folder, file = posixpath.split(main_name)
    listing, package = posixpath.join(folder, "_rels", f"{file}.rels"), parts["_rels/.rels"]
    relationships = parts.setdefault(listing, etree.Element(package.tag, nsmap=package.nsmap))
    related, changed = _related(relationships, folder, "comments"), []
    name = related[0] if related else posixpath.join(folder, "comments.xml")
    namespace = etree.QName(parts[main_name]).namespace
    parts.setdefault(name, etree.Element(f"{{{namespace}}}comments", nsmap={"w": namespace}))
    for one in (name, listing, _CONTENT_TYPES):
        if one not in parts or parts[one].get("damaged"):
            raise DataError(_DAMAGED.format(one))
    if not related:
        kind = f"{posixpath.dirname(main_type)}/comments"
        etree.SubElement(relationships, package[0].tag, Id="nktComments", Type=kind, Target="comments.xml")
        changed.append(listing)
    types = parts[_CONTENT_TYPES]
    if all(one.get("PartName") != f"/{name}" for one in types):
        etree.SubElement(types, etree.QName(types, "Override"), PartName=f"/{name}", ContentType=_COMMENTS_TYPE)
        changed.append(_CONTENT_TYPES)
    return name, changed


def _repacked(draft: Path, changed: Mapping[str, etree._Element]) -> bytes:
    """Return the draft with some parts replaced or added. The others are copied byte for byte."""
    written = {
        name: etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)
        for name, root in changed.items()
    }
    with zipfile.ZipFile(draft) as old, zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name in dict.fromkeys([*old.namelist(), *written]):
            try:
                new.writestr(name, written.get(name) or old.read(name))
            except (zipfile.BadZipFile, zlib.error) as error:
                raise DataError(_DAMAGED.format(name)) from error
    return file.getvalue()
