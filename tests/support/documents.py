"""Read a made-up document."""

import zipfile

from nkt_hf.documents.splitting import read_passages


def passages_of(path, content=None):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_passages(path, path.name)


def edit_part(path, name, edit):
    """Replace a part of an Office file by `edit` of its text."""
    with zipfile.ZipFile(path) as archive:
        parts = {one: archive.read(one) for one in archive.namelist()}
    parts[name] = edit(parts[name].decode())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for one, content in parts.items():
            archive.writestr(one, content)


def texts_of(path, content=None):
    return [passage.text for passage in passages_of(path, content)]


def in_context(path, content=None):
    return [(passage.shown_context, passage.text) for passage in passages_of(path, content)]
