"""Self-contained HTML pages. Whatever is put into a template is escaped, so a claim that holds HTML shows as text."""

from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nkt_hf.spans import Span


def _underlined(text: str, spans: Sequence[Span], offset: int = 0) -> Markup:
    """Escape a text and underline its spans, which are sorted. For a sentence, `offset` is its start in the whole."""
    html, done = Markup(), 0
    for span in spans:
        start, end = span.start - offset, span.end - offset
        html += Markup('{}<u title="Not supported">{}</u>').format(text[done:start], text[start:end])
        done = end
    return html + text[done:]


_TEMPLATES = Environment(
    loader=PackageLoader("nkt_hf.reports"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_TEMPLATES.filters["percent"] = lambda share, digits=0: f"{share:.{digits}%}"
_TEMPLATES.filters["number"] = lambda count: f"{count:,.0f}"
_TEMPLATES.filters["underlined"] = _underlined


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(**values)
