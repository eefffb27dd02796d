"""Read an Office chart as tables of its values. python-pptx reads only some kinds of chart, and no number formats."""

from collections import defaultdict
from collections.abc import Iterator

from lxml import etree
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from nkt_hf.data.files import limits
from nkt_hf.data.files.number_formats import as_shown
from nkt_hf.documents.tree import Row, Table

_NAMESPACES = {"c": "http://schemas.openxmlformats.org/drawingml/2006/chart"}
_ON = "[not(@val='0' or @val='false')]"
_OWN_FORMAT = "c:numFmt[not(@sourceLinked='1')]/@formatCode"

# The text of each point of a series, by its index.
Points = dict[int, str]


def chart_tables(chart: etree._Element, position: str) -> Iterator[Table]:
    """Yield a row for each category or x value. Series that share them are the columns of one table."""
    title = _text(chart, "c:chart/c:title/c:tx")
    [area] = _find(chart, "c:chart/c:plotArea")  # This raises for a damaged chart.
    axes = {_string(axis, "c:axId/@val"): axis for axis in _find(area, "*[c:crossAx]")}
    for plot in _find(area, "*[c:ser]"):
        # A pie has no axes.
        x_axis, y_axis, *_ = *(axes.get(at, plot) for at in _find(plot, "c:axId/@val")), plot, plot
        tables: dict[tuple[tuple[int, str], ...], list[tuple[str, Points]]] = defaultdict(list)
        for series in _find(plot, "c:ser"):
            tables[tuple(_categories(series, x_axis).items())] += _columns(series, y_axis)
        for categories, columns in tables.items():
            indices = sorted({at for _, points in columns for at in points})
            limits.check_count(len(indices) * len(columns), limits.MAX_CELLS)
            names = dict(categories) or {at: str(at + 1) for at in indices}
            header = Row(position, (_text(x_axis, "c:title/c:tx"), *(name for name, _ in columns)), is_header=True)
            rows = (
                Row(position, (names.get(at, ""), *(points.get(at, "") for _, points in columns))) for at in indices
            )
            yield Table((header, *rows), ", ".join(filter(None, (title, _text(y_axis, "c:title/c:tx")))))


def _categories(series: etree._Element, axis: etree._Element) -> Points:
    """Return the categories or x values. With several levels, an outer one holds until its next point."""
    path = "(c:cat | c:xVal)"
    inner, *outer = [_stored(level, ".") for level in _find(series, f"{path}//c:lvl")] or [_shown(series, path, axis)]
    for level in outer:
        name = ""
        for at in sorted(inner):
            name = level.get(at, name)
            inner[at] = f"{name} {inner[at]}".strip()
    return inner


def _columns(series: etree._Element, axis: etree._Element) -> Iterator[tuple[str, Points]]:
    """Yield a series' values, its bubbles' sizes, and the shares that a pie's labels give."""
    name, path = _text(series, "c:tx"), "(c:val | c:yVal)"
    labels = "c:dLbls" if _find(series, "c:dLbls") else "../c:dLbls"
    code = _string(series, f"{labels}/{_OWN_FORMAT}")
    has_shares = _find(series, "parent::*[not(c:axId)]") and _find(series, f"{labels}//c:showPercent{_ON}")
    yield name, _shown(series, path, axis, "" if has_shares else code)
    if sizes := _shown(series, "c:bubbleSize", series):
        yield f"{name} size".strip(), sizes
    if has_shares:
        sizes_of_slices = {at: abs(float(text)) for at, text in _stored(series, path).items()}
        total, code = sum(sizes_of_slices.values()) or 1, code if "%" in code else "0%"
        yield f"{name} share".strip(), {at: str(as_shown(size / total, code)) for at, size in sizes_of_slices.items()}


def _stored(series: etree._Element, path: str) -> Points:
    points = {int(point.get("idx")): point.findtext("{*}v") for point in _find(series, f"{path}//c:pt")}
    return {at: text for at, text in points.items() if text and text != "#N/A"}


def _shown(series: etree._Element, path: str, axis: etree._Element, label_code: str = "") -> Points:
    """Return the points in the format of their labels, or else of their cells, or else of their axis."""
    if not _find(series, f"{path}//c:numCache | {path}/c:numLit"):
        return _stored(series, path)
    codes = (label_code, _string(series, f"{path}//c:formatCode"), _axis_code(series, axis))
    code = next((code for code in codes if code not in ("", "General")), "General")
    epoch = MAC_EPOCH if _find(series, f"/*/c:date1904{_ON}") else WINDOWS_EPOCH

    def shown(number: float) -> str:
        if code == "%":
            return f"{100 * number:.12g}%"
        return str(as_shown(from_excel(number, epoch) if is_date_format(code) else number, code))

    return {at: shown(float(text)) for at, text in _stored(series, path).items()}


def _axis_code(series: etree._Element, axis: etree._Element) -> str:
    """An axis says that values are dates or percentages, but not how they are rounded. A 100% stack's says nothing."""
    code = _string(axis, "c:numFmt/@formatCode")
    if is_date_format(code):
        return code
    is_scaled = code.endswith("0%") and not _find(series, "../c:grouping[@val='percentStacked']")
    return "%" if is_scaled else ""


def _text(element: etree._Element, path: str) -> str:
    """Return a title or a name, which is rich text or the values of cells."""
    lines = _find(element, f"{path}//*[local-name()='p' or local-name()='v']")
    return " ".join(line.xpath("normalize-space()") for line in lines)


def _string(element: etree._Element, query: str) -> str:
    return "".join(_find(element, f"string({query})"))


def _find(element: etree._Element, query: str) -> list:
    return element.xpath(query, namespaces=_NAMESPACES)
