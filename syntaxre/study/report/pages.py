"""Self-contained HTML pages. Whatever fills them is escaped, unless it is marked as our markup."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from syntaxre.escaping import printable


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("syntaxre.study.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["markup"] = Markup
    return environment.get_template(template).render(**values)
