"""Random figures in a paragraph, a table and a note come back unchanged from every format, each with its own row."""

import csv
import random
from email.message import EmailMessage

import pytest
from docx import Document
from openpyxl import Workbook
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from support.documents import passages_of

HEADER = ("Port", "Calls", "Dues")
PORTS = ("Holm", "Skerry", "Lund", "Tjørn", "Fair Isle", "St. Abbs")
# Excel's number formats, and Python's for the same text.
FORMATS = {"0": "{:.0f}", "#,##0": "{:,.0f}", "0.00": "{:.2f}", "#,##0.00": "{:,.2f}", "0.0%": "{:.1%}"}
FORMATS |= {'0.00" €"': "{:.2f} €"}


class Content:
    def __init__(self, seed):
        rng = random.Random(seed)
        self.codes = rng.choices(list(FORMATS), k=2)

        def number(code):
            whole = rng.choice([-1, 1, 1]) * rng.randint(1, 10 ** rng.randint(1, 7))
            return whole / (1000 if "%" in code else 100 if "." in code else 1)

        def figure():
            code = rng.choice(list(FORMATS))
            return rng.choice([FORMATS[code].format(number(code)), f"{rng.randint(2, 99)}²", f"{rng.randint(1, 9)}½"])

        self.paragraph = f"The quay took {figure()} in May, and then {figure()} in June."
        self.note = f"The clerk first counted {figure()} of them."
        self.numbers = {port: [number(code) for code in self.codes] for port in rng.sample(PORTS, rng.randint(2, 6))}
        formats = [FORMATS[code] for code in self.codes]
        self.rows = [(port, *map(str.format, formats, own)) for port, own in self.numbers.items()]
        self.table = [HEADER, *self.rows]


def as_html(content):
    rows = "".join(f"<tr><td>{'<td>'.join(row)}\n" for row in content.table)
    page = f"<p>{content.paragraph}<table>{rows}</table><ol><li id=fn1>{content.note}</ol>"
    return page.replace("²", "<sup>2</sup>")


def write_html(path, content):
    path.write_text(as_html(content), "utf-8")


def write_eml(path, content):
    message = EmailMessage()
    message.set_content(as_html(content), subtype="html", cte="quoted-printable")
    path.write_bytes(bytes(message))


def write_md(path, content):
    rows = "\n".join(" | ".join(row) for row in (HEADER, ["---"] * 3, *content.rows))
    path.write_text(f"{content.paragraph}[^1]\n\n{rows}\n\n[^1]: {content.note}", "utf-8")


def write_csv(path, content):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[content.paragraph], *content.table, [content.note]])


def fill(table, content):
    for row, texts in zip(table.rows, content.table, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text


def write_docx(path, content):
    document = Document()
    line = document.add_paragraph()
    for character in content.paragraph:  # Word may end a run anywhere.
        line.add_run(character.replace("²", "2")).font.superscript = character == "²"
    fill(document.add_table(len(content.table), 3), content)
    document.sections[0].footer.paragraphs[0].text = content.note
    document.save(path)


def slide_with_texts(content):
    deck = Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    slide.shapes.add_textbox(0, 0, 9, 9).text = content.paragraph
    slide.notes_slide.notes_text_frame.text = content.note
    return deck, slide.shapes


def write_pptx(path, content):
    deck, shapes = slide_with_texts(content)
    fill(shapes.add_table(len(content.table), 3, 0, 99, 9, 9).table, content)
    deck.save(path)


def write_chart_pptx(path, content):
    deck, shapes = slide_with_texts(content)
    data = CategoryChartData()
    data.categories = list(content.numbers)
    for at, code in enumerate(content.codes):
        data.add_series(HEADER[at + 1], [own[at] for own in content.numbers.values()], code)
    chart = shapes.add_chart(XL_CHART_TYPE.LINE, 0, 99, 9, 9, data).chart
    chart.category_axis.axis_title.text_frame.text = HEADER[0]
    deck.save(path)


def write_xlsx(path, content):
    book = Workbook()
    book.active.append([content.paragraph])
    book.active.append(HEADER)
    for port, own in content.numbers.items():
        book.active.append([port, *own])
        for column, code in enumerate(content.codes, 2):
            book.active.cell(book.active.max_row, column).number_format = code
    book.active.append([content.note])
    book.save(path)


WRITERS = [write_html, write_eml, write_md, write_csv, write_docx, write_pptx, write_chart_pptx, write_xlsx]


@pytest.mark.parametrize("write", WRITERS)
def test_figures_come_back_unchanged(tmp_path, write):
    path = tmp_path / f"a.{write.__name__.rpartition('_')[2]}"
    for seed in range(10):
        write(path, content := Content(seed))
        expected = [(content.paragraph, ()), *((" | ".join(row), HEADER) for row in content.rows), (content.note, ())]
        assert [(one.text, one.columns) for one in passages_of(path)] == expected, f"seed {seed}"
