"""Read a made-up document."""

from nkt_hf.documents.splitting import read_passages


def passages_of(path, content=None):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_passages(path, path.name)


def texts_of(path, content=None):
    return [passage.text for passage in passages_of(path, content)]


def in_context(path, content=None):
    return [(passage.shown_context, passage.text) for passage in passages_of(path, content)]
