"""A score's figures as text, for a model card and for the terminal."""

from syntaxre.text.annotations import Json


def in_one_line(report: dict[str, Json]) -> str:
    """A report's figures, each with its interval if it has one."""

    def figure(name: str) -> str:
        interval = report.get(f"{name}_interval")
        bounds = f" (95% interval: {interval[0]} to {interval[-1]})" if interval else ""
        return f"{name} {report[name]:.2f}{bounds}"

    return ", ".join(figure(name) for name in report if isinstance(report[name], float))
