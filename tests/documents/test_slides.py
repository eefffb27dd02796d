"""Charts, alternate content and damaged parts in PowerPoint files."""

import re
from datetime import date

import pytest
from pptx import Presentation
from pptx.chart.data import BubbleChartData, CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from support.documents import edit_part, in_context, texts_of

from nkt_hf.documents.splitting import read_file

SLIDE = "ppt/slides/slide1.xml"
ALTERNATE = """<mc:AlternateContent xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006">
<mc:Choice Requires="a14">{}</mc:Choice><mc:Fallback>{}</mc:Fallback></mc:AlternateContent>"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.pptx"


def by_category(categories, values, number_format="General"):
    data = CategoryChartData(number_format)
    data.categories = categories
    data.add_series("Ships", values)
    return data


def deck_with(data, kind=XL_CHART_TYPE.COLUMN_CLUSTERED):
    deck = Presentation()
    return deck, deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_chart(kind, 0, 0, 9, 9, data).chart


def edit_chart(path, chart, edit):
    edit_part(path, chart.part.partname.lstrip("/"), edit)


@pytest.mark.parametrize("kind", ["bar3DChart", "line3DChart", "pie3DChart", "surfaceChart", "stockChart"])
def test_every_kind_of_chart_gives_its_values_and_a_gap_shifts_none(path, kind):
    deck, chart = deck_with(by_category(["Holm", "Lund", "Skerry"], [12, None, 0.1 + 0.2]))
    deck.save(path)
    edit_chart(path, chart, lambda xml: xml.replace("barChart", kind))
    assert texts_of(path) == ["Holm | 12", "Skerry | 0.3"]


@pytest.mark.parametrize(("epoch", "day"), [("0", "01.03.2024"), ("1", "02.03.2028")])
def test_dates_and_percentages_are_read_in_their_formats(path, epoch, day):
    data = by_category([date(2024, 3, 1)], [0.255], "0.0%")
    data.categories.number_format = "dd.mm.yyyy"
    deck, chart = deck_with(data)
    deck.save(path)
    edit_chart(path, chart, lambda xml: xml.replace('date1904 val="0"', f'date1904 val="{epoch}"'))
    assert texts_of(path) == [f"{day} | 25.5%"]


@pytest.mark.parametrize(
    ("kind", "of_labels", "text"),
    [
        (XL_CHART_TYPE.COLUMN_CLUSTERED, "$0.000", "$0.255"),
        (XL_CHART_TYPE.COLUMN_CLUSTERED, None, "25.5%"),
        (XL_CHART_TYPE.COLUMN_STACKED_100, None, "0.255"),
    ],
)
def test_a_value_takes_the_format_of_its_label_or_the_percent_sign_of_its_axis(path, kind, of_labels, text):
    deck, chart = deck_with(by_category(["Holm"], [0.255]), kind)
    chart.value_axis.tick_labels.number_format = "0%"
    if of_labels:
        chart.plots[0].has_data_labels = True
        chart.plots[0].data_labels.number_format = of_labels
    deck.save(path)
    assert texts_of(path) == [f"Holm | {text}"]


def test_a_pie_gives_the_shares_that_its_labels_show(path):
    deck, chart = deck_with(by_category(["Holm", "Lund"], [30, 90]), XL_CHART_TYPE.PIE)
    chart.plots[0].has_data_labels = True
    chart.plots[0].data_labels.show_percentage = True
    deck.save(path)
    assert texts_of(path) == ["Holm | 30 | 25%", "Lund | 90 | 75%"]


def test_each_series_of_a_scatter_chart_has_its_own_x_values(path):
    data = XyChartData()
    data.add_series("Holm").add_data_point(1.5, 20)
    data.add_series("Lund").add_data_point(4, 70)
    deck, chart = deck_with(data, XL_CHART_TYPE.XY_SCATTER)
    chart.chart_title.text_frame.text = "Piers"
    chart.category_axis.axis_title.text_frame.text = "Depth"
    chart.value_axis.axis_title.text_frame.text = "Ships"
    deck.save(path)
    assert in_context(path) == [("Piers, Ships > Depth | Holm", "1.5 | 20"), ("Piers, Ships > Depth | Lund", "4 | 70")]


def test_a_bubble_has_its_size(path):
    data = BubbleChartData()
    data.add_series("Holm").add_data_point(1, 2, 3)
    deck_with(data, XL_CHART_TYPE.BUBBLE)[0].save(path)
    assert in_context(path) == [(" | Holm | Holm size", "1 | 2 | 3")]


def test_a_category_has_the_levels_above_it(path):
    data = CategoryChartData()
    for region, ports in (("North", ["Holm", "Lund"]), ("South", ["Skerry"])):
        list(map(data.add_category(region).add_sub_category, ports))
    data.add_series("Ships", [1, 2, 3])
    deck_with(data)[0].save(path)
    assert texts_of(path) == ["North Holm | 1", "North Lund | 2", "South Skerry | 3"]


def test_alternate_content_is_read_once_with_its_equations(path):
    deck = Presentation()
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text = "Take "
    deck.save(path)
    half = """<a14:m xmlns:a14="http://schemas.microsoft.com/office/drawing/2010/main">
    <oMath xmlns="http://schemas.openxmlformats.org/officeDocument/2006/math">
    <f><num><r><t>1</t></r></num><den><r><t>2</t></r></den></f></oMath></a14:m></a:p>"""

    def wrapped(box):
        return ALTERNATE.format(box[0].replace("</a:p>", half), box[0])

    edit_part(path, SLIDE, lambda xml: re.sub("<p:sp>.*</p:sp>", wrapped, xml))
    assert texts_of(path) == ["Take 1/2"]


def test_a_damaged_slide_or_chart_and_a_newer_kind_of_chart_are_listed_and_the_rest_is_read(path):
    deck, chart = deck_with(by_category(["Holm"], [1]))
    deck.slides[0].shapes.add_textbox(0, 99, 9, 9).text = "It is open."
    deck.slides.add_slide(deck.slide_layouts[6])
    last = deck.slides.add_slide(deck.slide_layouts[6])
    last.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, by_category(["Lund"], [2]))
    last.notes_slide.notes_text_frame.text = "It is May."
    deck.save(path)
    edit_chart(path, chart, lambda xml: xml[:-20])
    edit_part(path, "ppt/slides/slide2.xml", lambda xml: xml[:-20])
    edit_part(path, "ppt/slides/slide3.xml", lambda xml: xml.replace('2006/chart">', '2014/chartex">'))
    passages, unread = read_file(path, "a")
    assert [one.text for one in passages] == ["It is open.", "It is May."]
    assert list(unread) == ["a, slide 1, Chart 1", "a, slide 2", "a, slide 3, Chart 1"]
