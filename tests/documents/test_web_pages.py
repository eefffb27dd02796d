"""HTML and Markdown, as a browser shows them."""

from email.message import EmailMessage

import pytest
from support.documents import in_context, passages_of, texts_of

from nkt_hf.documents.splitting import read_file
from nkt_hf.errors import DataError

SEEN = "The quay is open."


@pytest.mark.parametrize(
    "unseen",
    [
        "<p hidden>It is shut.</p>",
        "<div style='color: red; DISPLAY : none !important'><p>It is shut.</div>",
        "<style>p::bad { display: none } div .old { display: none }</style><div><p class=old>It is shut.</div>",
        "<p><del>It is shut.</del><s>It was shut.</s><span style='text-decoration: red line-through'>Shut.</span></p>",
        "<nav><p>Home is where we are.</nav><div role=navigation>All of our other pages.</div>",
        "<header><ul><li><a href=x>Read all about our ferries</a></ul></header><p><a href=y>Edit</a></p>",
        "<template><p>It is shut.</template><script>shut()</script><!-- It is shut. -->",
        "<table><tr hidden><td>It<td>is shut</table>",
    ],
)
def test_what_is_hidden_cancelled_or_navigation_is_no_evidence(tmp_path, unseen):
    assert texts_of(tmp_path / "a.html", f"{unseen}<p>{SEEN}") == [SEEN]


CASCADES = [
    ("body, .a { display: none } .a.b { display: block }", True),
    ("#c { display: block } .a.b { display: none }", True),
    ("p.a, h1 { display: none } .b { display: block }", False),
    (".a { display: none !important } #c { display: block }", False),
    (".a { display: none } :where(#c) { display: block }", False),
    ("@layer base { #c { display: none } } p { display: block }", True),
    ("@supports (display: grid) { .a { display: none } }", False),
    ("@supports not (display: grid) { .a { display: none } }", True),
    ("div { color: red; > .a { display: none } }", False),
    (".a { @media screen { display: none } }", False),
    ("<!-- .a { display: none } -->", False),
    (".a:hover, .a::before { display: none }", True),
    ("div { visibility: hidden }", False),
    ("div { visibility: hidden } .a { visibility: visible }", True),
    (".a { text-decoration: line-through } .b { text-decoration-line: none }", True),
    ("@media print { .a { display: none } }", True),
    ("@media not print { .a { display: none } }", False),
    ("@media print, only screen { .a { display: none } }", False),
    ("@media (max-width: 600px) { .a { display: none } }", True),
    (".a { display: none } @media screen and (min-width: 48em) { .b { display: block } }", True),
    ("@media (400px <= width < 700px) { .a { display: none } }", True),
    ("@media (width >= 40rem) { @media (orientation: landscape) { .a { display: none } } }", False),
    ("@media (prefers-color-scheme: dark) { .a { display: none } }", True),
    ("</style><style media='print, speech'> .a { display: none }", True),
]


@pytest.mark.parametrize(("css", "is_shown"), CASCADES)
def test_the_cascade_decides_what_is_shown_on_a_desktop(tmp_path, css, is_shown):
    page = f"<style>{css}</style><p>{SEEN}<div><p class='a b' id=c>It is May.</div>"
    assert texts_of(tmp_path / "a.html", page) == [SEEN, "It is May."][: 1 + is_shown]


def test_a_style_attribute_overrides_all_but_an_important_rule(tmp_path):
    page = f"""<style>#a {{ display: none }} .b {{ display: none !important }} .c {{ display: block }}</style>
    <p id=a style="display: block">{SEEN}<p class=b style="display: block">It is shut.<p hidden class=c>It is May."""
    assert texts_of(tmp_path / "a.html", page) == [SEEN, "It is May."]


def tag(name, *children):
    """A MathML element. A child that is not markup is a token."""
    inner = (child if child.startswith("<") else f"<mn> {child} </mn>" for child in children)
    return f"<{name}>\n{' '.join(inner)}</{name}>"


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        (tag("mrow", "3", "×", tag("msup", "10", tag("mrow", "−", "5"))), "3×10⁻⁵"),
        (tag("msup", "1024", "2"), "1024^2"),
        (tag("msup", "2", tag("mrow", "n", "+", "1")), "2^(n+1)"),
        (tag("msup", "20", "°"), "20°"),
        (tag("mrow", "2", tag("mfrac", "1", "2")), "2 1/2"),
        (tag("mrow", "−", tag("mfrac", tag("mrow", "a", "+", "1"), "2.5")), "−(a+1)/2.5"),
        (tag("mrow", "5", tag("msqrt", "2"), "+", tag("mroot", "27", "3")), "5√2+27^(1/3)"),
        (tag("mrow", tag("msub", "log", "2"), "&#x2061;", "8"), "log_2 8"),
        (tag("mfenced", "1", "2"), "(1, 2)"),
        (tag("mtable", tag("mtr", tag("mtd", "1"), tag("mtd", "2")), tag("mtr", tag("mtd", "3"))), "1 2; 3"),
        (tag("semantics", tag("mrow", tag("mphantom", "1"), "7"), "<annotation>seven</annotation>"), "7"),
    ],
)
def test_mathml_keeps_its_figures_apart(tmp_path, formula, text):
    assert texts_of(tmp_path / "a.html", f"<p>It is <math>{formula}</math> now.") == [f"It is {text} now."]


@pytest.mark.parametrize(
    "markup",
    [
        "<span class=katex-mathml>{}</span><span class=katex-html aria-hidden=true>105</span>",
        "<span class=mwe-math-mathml-a11y style='display: none'>{}</span><img alt='10^{{5}}'>",
    ],
)
def test_a_formula_that_is_also_drawn_is_read_once(tmp_path, markup):
    formula = markup.format("<math><msup><mn>10</mn><mn>5</mn></msup></math>")
    assert texts_of(tmp_path / "a.html", f"<p>It is {formula}.") == ["It is 10⁵."]


@pytest.mark.parametrize("has_html", [False, True])
def test_an_email_gives_its_subject_header_and_body_and_lists_its_attachments(tmp_path, has_html):
    message = EmailMessage()
    message["Subject"], message["From"] = "Café prices", "ida@example.org"
    message.set_content("A day pass costs €18.", charset="cp1252", cte="quoted-printable")
    if has_html:
        message.add_alternative("<p>A day pass costs <s>€25</s> €18.", subtype="html")
    message.add_attachment("It costs €9.", filename="old.txt")
    (tmp_path / "a.eml").write_bytes(bytes(message))
    passages, unread = read_file(tmp_path / "a.eml", "a.eml")
    assert [(one.context, one.text) for one in passages] == [
        ("Café prices", "From: ida@example.org"),
        ("Café prices", "A day pass costs €18."),
    ]
    assert list(unread) == ["a.eml, old.txt"]


@pytest.mark.parametrize(
    ("start", "line_end"),
    [("", "\r"), ("", "\r\n"), ("", " \t\n"), ("\ufeff", "\n")],
    ids=["CR", "CRLF", "spaces", "BOM"],
)
def test_an_email_is_read_however_it_was_saved(tmp_path, start, line_end):
    message = "Content-Transfer-Encoding: quoted-printable\nSubject: Dues\n\nIt costs =E2=82=AC1=\n800 a year.\n"
    saved = start + message.replace("\n", line_end).replace("\n \t\n", "\n\n")
    assert in_context(tmp_path / "a.eml", saved) == [("Dues", "It costs €1800 a year.")]


@pytest.mark.parametrize(
    ("charset", "encoding", "text"),
    [
        ("", "cp1252", "The café takes €18."),
        ("; charset=us-ascii", "utf-8", "The café takes €18."),
        ("; charset=ISO-8859-1", "cp1252", "The café takes €18."),
        ("; charset=iso-2022-jp", "iso-2022-jp", "港は開いている。"),
    ],
)
def test_an_email_keeps_its_letters(tmp_path, charset, encoding, text):
    assert texts_of(tmp_path / "a.eml", f"Content-Type: text/plain{charset}\n\n{text}".encode(encoding)) == [text]


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.html", "<p>It costs <s>15</s>8 euros.", "It costs 8 euros."),
        ("a.txt", "-\u00a0\u00a0The quay is open.", SEEN),
        ("a.md", "It costs ~~15~~ 8 euros.", "It costs 8 euros."),
        ("a.html", "<p>It held 10<sup>\u22126</sup> g on the 4<sup>th</sup>.", "It held 10⁻⁶ g on the 4th."),
        (
            "a.html",
            "<p>It hurt 27<sup><a href='#n'>3</a></sup> or 2<a href='#n'><sup>4</sup></a> men.",
            "It hurt 27 or 2 men.",
        ),
        ("a.html", "<p>It hurt 27<a href='#_ftn1'>[1]</a> men.", "It hurt 27 men."),
        ("a.html", "<p>The \ufb01sh is in&shy;edible.<br>It is old.", "The fish is inedible. It is old."),
        ("a.md", "---\nauthor: Nobody at all\n---\nThe quay is open.", SEEN),
    ],
)
def test_inline_markup_does_not_change_what_is_said(tmp_path, name, content, text):
    assert texts_of(tmp_path / name, content) == [text]


def test_a_markdown_footnote_is_read_and_its_mark_is_not(tmp_path):
    text = "# Storm\n\nIt hurt 27[^1] men.\n\n[^1]: The count is the hospital's.\n"
    assert in_context(tmp_path / "a.md", text) == [("Storm", "It hurt 27 men."), ("", "The count is the hospital's.")]


@pytest.mark.parametrize(("encoding", "text"), [("koi8-r", "Порт открыт."), ("shift_jis", "港は開いている。")])
def test_a_page_is_read_in_its_declared_encoding(tmp_path, encoding, text):
    assert texts_of(tmp_path / "a.html", f"<meta charset={encoding}><p>{text}".encode(encoding)) == [text]


def test_a_row_has_its_caption_its_columns_and_its_merged_cells(tmp_path):
    page = """<title>Ports</title><table><caption>Calls</caption>
    <tr><th rowspan=2>Port<th colspan=2>Ships
    <tr><th>2023<th>2024
    <tr><td>Holm<td rowspan=2>7<td>9
    <tr><td>Skerry<td>4</table>"""
    holm, skerry = passages_of(tmp_path / "a.html", page)
    assert (holm.text, skerry.text, skerry.position) == ("Holm | 7 | 9", "Skerry | 7 | 4", "line 5")
    assert skerry.shown_context == "Ports > Calls > Port | Ships 2023 | Ships 2024"
    assert skerry.full_text.endswith("Skerry, Ships 2024: 4.")


def test_a_cell_keeps_its_blocks_apart_and_a_hidden_one_keeps_its_column(tmp_path):
    page = "<table><tr><th>Port<th>Code<th>Piers<tr><td>Holm<td hidden>7<td>East<p>West</p>10<sup>2<s>3</s></sup><br>m"
    assert in_context(tmp_path / "a.html", page) == [("Port | Piers", "Holm | East West 10² m")]


def test_two_columns_of_names_and_values_have_no_header(tmp_path):
    found = passages_of(tmp_path / "a.html", "<table><tr><td>Owner<td>The town<tr><td>Flag<td>Norway</table>")
    assert [passage.full_text for passage in found] == ["Owner: The town.", "Flag: Norway."]


def test_a_table_that_is_the_pages_layout_is_read_as_text(tmp_path):
    page = f"<table><tr><td><h1>News</h1><p>{SEEN}<td><p>It is May."
    assert in_context(tmp_path / "a.html", page) == [("News", SEEN), ("News", "It is May.")]


@pytest.mark.parametrize("tag", ["<div>", "<b>", "<ul><li>", "<table><tr><td>", "<sup>"])
def test_thousands_of_unclosed_tags_lose_no_text(tmp_path, tag):
    assert SEEN in " ".join(texts_of(tmp_path / "a.html", tag * 5000 + SEEN))


def test_text_after_a_deep_list_is_read_and_a_deeper_one_is_refused(tmp_path):
    def nested(levels):
        return "".join(f"{'  ' * level}- Item {level}\n" for level in range(levels)) + f"\n{SEEN}\n"

    assert texts_of(tmp_path / "a.md", nested(60))[-1] == SEEN
    with pytest.raises(DataError, match="limit"):
        texts_of(tmp_path / "a.md", nested(150))
