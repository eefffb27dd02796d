"""Self-contained HTML pages. Whatever is put into a template is escaped, so a claim that holds HTML shows as text."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nkt_hf.reports import marking

_TEMPLATES = Environment(
    loader=PackageLoader("nkt_hf.reports"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_TEMPLATES.filters["percent"] = lambda share, digits=0: f"{share:.{digits}%}"
_TEMPLATES.filters["number"] = lambda count: f"{count:,.0f}"
_TEMPLATES.filters["underlined"] = marking.underlined
_TEMPLATES.filters["matching"] = marking.matching
_TEMPLATES.filters["with_phrase"] = marking.with_phrase


def render(template: str, embedded: bool = False, **values: Any) -> str:
    """Return a whole page or, if it is `embedded` in the demo's, only its style and content."""
    return _TEMPLATES.get_template(template).render(embedded=embedded, **values)
