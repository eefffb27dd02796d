"""What a command prints reaches a file or a terminal whatever their encoding is."""

import io

import pytest

from nkt_hf.cli import report_errors
from nkt_hf.errors import DataError


def work():
    print("码头 café")
    raise DataError("码头 café")


@pytest.mark.parametrize(("is_terminal", "written"), [(False, "码头 café".encode()), (True, b"\\u7801\\u5934 caf\xe9")])
def test_text_outside_the_code_page_is_printed(monkeypatch, is_terminal, written):
    class Output(io.BytesIO):
        def isatty(self):
            return is_terminal

    streams = {name: io.TextIOWrapper(Output(), "cp1252", write_through=True) for name in ("stdout", "stderr")}
    with monkeypatch.context() as patch:
        for name, stream in streams.items():
            patch.setattr(f"sys.{name}", stream)
        assert report_errors(work) == 1
    assert [stream.buffer.getvalue().strip() for stream in streams.values()] == [written, b"error: " + written]
