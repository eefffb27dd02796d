"""A page's annotations: the values of its form fields, and the strike-outs. Comments are not read."""

from collections.abc import Callable
from ctypes import c_ushort
from typing import Any

import pypdfium2.raw as pdfium

from nkt_hf.documents.readers.pdf.drawn import Box, Drawn, Style
from nkt_hf.documents.readers.pdf.lines import Phrase

_HIDDEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_LABEL_SIZE = 10.0


def annotations_of(drawn: Drawn) -> tuple[list[tuple[Box, str]], list[Box]]:
    """Return the filled fields with their values, and the areas that are struck out."""
    fields, strikes = [], []
    for at in range(pdfium.FPDFPage_GetAnnotCount(drawn.page)):
        note, corners, edges = pdfium.FPDFPage_GetAnnot(drawn.page, at), pdfium.FS_QUADPOINTSF(), pdfium.FS_RECTF()
        kind = None if pdfium.FPDFAnnot_GetFlags(note) & _HIDDEN else pdfium.FPDFAnnot_GetSubtype(note)
        pdfium.FPDFAnnot_GetRect(note, edges)
        box = drawn.box(edges.left, edges.top, edges.right, edges.bottom)
        if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
            lines = pdfium.FPDFAnnot_CountAttachmentPoints(note)
            strikes += [] if lines else [box]
            for line in range(lines):
                pdfium.FPDFAnnot_GetAttachmentPoints(note, line, corners)
                xs, ys = (corners.x1, corners.x2, corners.x3), (corners.y1, corners.y2, corners.y3)
                strikes.append(drawn.box(min(xs), min(ys), max(xs), max(ys)))
        elif kind == pdfium.FPDF_ANNOT_WIDGET and (value := _value(drawn.page.formenv, note)):
            fields.append((box, value))
        pdfium.FPDFPage_CloseAnnot(note)
    return fields, strikes


def _value(form: Any, field: Any) -> str:
    """Return what a field shows. A list shows its choices' labels, and a password shows nothing."""
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, field)
    if kind in (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON):
        return "[ticked]" if pdfium.FPDFAnnot_IsChecked(form, field) else "[not ticked]"
    if pdfium.FPDFAnnot_GetFormFieldFlags(form, field) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    options = range(pdfium.FPDFAnnot_GetOptionCount(form, field))
    chosen = [one for one in options if pdfium.FPDFAnnot_IsOptionSelected(form, field, one)]
    labels = ", ".join(_string(pdfium.FPDFAnnot_GetOptionLabel, form, field, one) for one in chosen)
    return labels or _string(pdfium.FPDFAnnot_GetFormFieldValue, form, field)


def _string(function: Callable[..., int], *inputs: Any) -> str:
    size = function(*inputs, None, 0)
    text = (c_ushort * (size // 2))()
    function(*inputs, text, size)
    return bytes(text).decode("utf-16-le", "replace").rstrip("\0").strip()


def with_fields(phrases: list[Phrase], fields: list[tuple[Box, str]]) -> list[Phrase]:
    """Put each value on the line of its label, or else after the nearest line above it."""
    phrases = list(phrases)
    for box, value in sorted(fields):
        x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        level = [at for at, phrase in enumerate(phrases) if box.top <= phrase.y <= box.bottom]
        before = [at for at in level if phrases[at].left < box.left]
        above = [at for at, phrase in enumerate(phrases) if phrase.y < box.top]
        if before:
            label = max(before, key=lambda at: phrases[at].right)
            place, style = label + 1, phrases[label].style
            text = phrases[label].text.strip()
            if text[-1].isalpha() and box.left - phrases[label].right > style.size:
                phrases[label] = phrases[label]._replace(text=f"{text}:")  # It is no column's name.
        elif level:
            place = min(level, key=lambda at: phrases[at].left)
            style = phrases[place].style
        else:
            place = max(above, key=lambda at: (round(phrases[at].y), at), default=-1) + 1
            size = phrases[place - 1].style.size if place else _LABEL_SIZE
            style = Style(size, min(box.bottom, box.top + _LABEL_SIZE))
        phrases.insert(place, Phrase(f" {value} ", box.left, box.right, x, y, style._replace(font="")))
    return phrases
