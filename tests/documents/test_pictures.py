"""Picture files, read by OCR."""

import sys

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageFont

from nkt_hf import PassageIndex
from nkt_hf.data.files import limits
from nkt_hf.documents.readers import NOT_A_PAGE, NOT_RECOGNIZED, pictures
from nkt_hf.documents.sources import read_sources

FEE = "The fee is 1,250 euros."


def written(*rows, size=(640, 480)):
    """Black on white. Each row is a line, whose texts stand in columns."""
    picture = Image.new("L", size, "white")
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            ImageDraw.Draw(picture).text((30 + 200 * x, 120 + 44 * y), text, font=ImageFont.load_default(26))
    return picture


def cited(passages):
    return [(one.position, one.shown_context, one.text) for one in passages]


def test_each_page_of_a_tiff_file_is_read_and_cited_as_ocr(tmp_path):
    table = written(("Port", "Ships", "Cranes"), ("Holm", "12", "35"), ("Skerry", "40", "71"))
    written([FEE]).save(tmp_path / "a.tiff", save_all=True, append_images=[written(), table])
    sources = read_sources(tmp_path / "a.tiff")
    assert cited(sources.passages) == [
        ("page 1, read by OCR", "", FEE),
        ("page 3, read by OCR", "Port | Ships | Cranes", "Holm | 12 | 35"),
        ("page 3, read by OCR", "Port | Ships | Cranes", "Skerry | 40 | 71"),
    ]
    assert sources.unread == {"a.tiff, page 2": NOT_RECOGNIZED}


@pytest.fixture
def given_to_ocr(monkeypatch):
    """The pictures that reach OCR, which is not run and finds no text."""
    given = []
    monkeypatch.setattr(pictures, "recognized_lines", lambda picture, *_: given.append(picture) or [])
    return given


def save_turned(picture, path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    picture.rotate(90, expand=True).save(path, exif=exif, quality=95)


def save_transparent(picture, path):
    Image.merge("LA", [Image.new("L", picture.size), picture.point(lambda grey: 255 - grey)]).save(path)


def save_in_16_bits(picture, path):
    Image.fromarray(np.asarray(picture).astype(np.uint16) * 256 + 255).save(path)


def save_for_print(picture, path):
    picture.convert("CMYK").save(path, quality=95)


@pytest.mark.parametrize(
    ("name", "save"),
    [("a.JPG", save_turned), ("a.png", save_transparent), ("a.png", save_in_16_bits), ("a.jpeg", save_for_print)],
)
def test_ocr_gets_the_picture_that_a_viewer_shows(tmp_path, given_to_ocr, name, save):
    save(picture := written([FEE]), tmp_path / name)
    read_sources(tmp_path / name)
    np.testing.assert_allclose(given_to_ocr[0].convert("L"), np.asarray(picture, float), atol=30)


def test_in_a_folder_logos_and_photos_are_listed_and_no_picture_is_read_twice(tmp_path, given_to_ocr):
    (folder := tmp_path / "documents").mkdir()
    (folder / "a.txt").write_text(FEE)
    written(["Holm"], size=(300, 200)).save(folder / "logo.png")
    Image.linear_gradient("L").resize((900, 600)).save(folder / "photo.jpg")
    written([FEE]).save(folder / "scan.png")
    for _ in range(2):
        index = PassageIndex.from_documents(folder, None, tmp_path / "index")
        assert index.unreadable == {"logo.png": NOT_A_PAGE, "photo.jpg": NOT_A_PAGE, "scan.png": NOT_RECOGNIZED}
    assert [picture.size for picture in given_to_ocr] == [(640, 480)]
    PassageIndex.from_documents([folder / "a.txt", folder / "logo.png"], None, tmp_path / "index")
    assert [picture.size for picture in given_to_ocr] == [(640, 480), (300, 200)]


def test_a_picture_names_the_extra_and_is_read_once_that_is_installed(tmp_path, monkeypatch):
    (folder := tmp_path / "documents").mkdir()
    (folder / "a.txt").write_text("It is due in May.")
    written([FEE]).save(folder / "scan.png")
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "rapidocr", None)
        assert 'pip install ".[ocr]"' in read_sources(folder / "scan.png").unread["scan.png"]
        assert list(PassageIndex.from_documents(folder, None, tmp_path / "index").unreadable) == ["scan.png"]
    index = PassageIndex.load(tmp_path / "index")
    assert (cited(index.passages[1:]), index.unreadable) == ([("page 1, read by OCR", "", FEE)], {})


def test_a_picture_with_too_many_pixels_is_refused(tmp_path):
    Image.new("1", (9000, 9000)).save(tmp_path / "a.png")
    assert f"more than {limits.MAX_PIXELS.most:,} pixels" in read_sources(tmp_path / "a.png").unread["a.png"]
