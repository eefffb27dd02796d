"""E-mail messages. The subject is the title, and each attachment is listed as unread."""

from email import message_from_bytes, policy
from pathlib import Path

from nkt_hf.data.files import limits
from nkt_hf.documents.readers.html import from_page
from nkt_hf.documents.readers.text import from_text
from nkt_hf.documents.tree import Document, Paragraph, Piece

_ATTACHED = "it is an attachment. Save it as a file of its own."


def read(path: Path) -> Document:
    limits.check_size(path, limits.MAX_DOCUMENT)
    limits.check_count((content := path.read_bytes()).count(b"\n"), limits.MAX_IN_HTML)
    message = message_from_bytes(content, policy=policy.default)
    body = message.get_body(("html", "plain"))
    if body is None:
        return Document([])
    body.set_param("charset", body.get_content_charset("utf-8"))  # The standard's default, ASCII, would lose letters.
    text = body.get_content()
    document = from_page(text) if body.get_content_subtype() == "html" else from_text(text)
    header = "; ".join(f"{name}: {message[name]}" for name in ("From", "To", "Cc", "Date") if message[name])
    files = (part for part in message.walk() if part.is_attachment() or part.get_content_maintype() == "application")
    unread = {part.get_filename() or "attachment": _ATTACHED for part in files}
    return Document([Paragraph((Piece("header", header),)), *document.blocks], message.get("Subject", ""), unread)
