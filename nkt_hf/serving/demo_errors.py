"""Reword an error for a visitor of the demo, who can pass no flag or argument and can install nothing."""

import re
from collections.abc import Iterable
from pathlib import Path

# The library's advice to a programmer, and what a visitor can do instead.
_ADVICE = {
    r"(?:Name it|Choose) with columns=.*": "Name the columns claim, evidence and label, and upload the file again.",
    r"Say which with labels=.*": "Write one of those in its place, and upload the file again.",
    r"Choose with sheet=.*": "Upload a workbook that has only one of them.",
    r", or name its encoding .*": ", and upload it again.",
    r" \(try --encoding .*": ". Save it as UTF-8, and upload it again.",
    r", and max_rows is ": ", and the limit is ",
    r" within max_length=.*": ". Shorten it.",
    r"Write \.csv or \.jsonl instead\.": "Shorten it.",
    r"Use the model \S+": "Give an English text.",
    r"To read it by OCR, .*": "This demo cannot read scans. Paste its text instead.",
    r'needs the extra ".*': "is not set up in this demo. Paste its text instead.",
}


def for_visitors(message: str, files: Iterable[Path] = ()) -> str:
    """Give advice that a visitor can follow, and call an upload by its name and not by its path on the server."""
    for path in files:
        message = message.replace(str(path), path.name)
    for theirs, ours in _ADVICE.items():
        message = re.sub(theirs, ours, message)
    return message
