"""Self-contained HTML pages. Whatever is put into a template is escaped, so a claim that holds HTML shows as text."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader("nkt_hf.reports"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_TEMPLATES.filters["percent"] = lambda share, digits=0: f"{share:.{digits}%}"
_TEMPLATES.filters["number"] = lambda count: f"{count:,.0f}"


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(**values)
