"""E-mail messages. The subject is the title, and each attachment is listed as unread."""

from codecs import BOM_UTF8
from email import message_from_bytes, policy
from pathlib import Path
from typing import cast

from nkt_hf.data.files import limits
from nkt_hf.documents.readers import decoded
from nkt_hf.documents.readers.html import from_page
from nkt_hf.documents.readers.text import from_text
from nkt_hf.documents.tree import Document, Paragraph, Piece

_ATTACHED = "it is an attachment. Save it as a file of its own."
# Mail programs mix these up, so the bytes decide between UTF-8 and Windows-1252, as they do for a text file.
_USUAL_CHARSETS = (None, "us-ascii", "utf-8", "iso-8859-1")


def read(path: Path) -> Document:
    limits.check_size(path, limits.MAX_DOCUMENT)
    content = path.read_bytes().removeprefix(BOM_UTF8)
    limits.check_count(max(content.count(b"\n"), content.count(b"\r")), limits.MAX_IN_HTML)
    # Python's decoder of quoted-printable text finds the "=" of a wrapped line only directly before a line feed.
    lines = (line.rstrip() or line for line in content.splitlines())
    message = message_from_bytes(b"\n".join(lines), policy=policy.default)
    body = message.get_body(("html", "plain"))
    if body is None:
        return Document([])
    is_html = body.get_content_subtype() == "html"
    if body.get_content_charset() in _USUAL_CHARSETS:
        text = decoded(cast(bytes, body.get_payload(decode=True)), path, is_html)
    else:
        text = body.get_content()
    document = from_page(text) if is_html else from_text(text)
    header = "; ".join(f"{name}: {message[name]}" for name in ("From", "To", "Cc", "Date") if message[name])
    files = (part for part in message.walk() if part.is_attachment() or part.get_content_maintype() == "application")
    unread = {part.get_filename() or "attachment": _ATTACHED for part in files}
    return Document([Paragraph((Piece("header", header),)), *document.blocks], message.get("Subject", ""), unread)
