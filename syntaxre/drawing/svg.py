"""The few shapes that pictures are made of. All text passes through here, and is escaped."""

from dataclasses import dataclass, field
from html import escape

from syntaxre.escaping import printable

_MARGIN = 8


@dataclass
class Canvas:
    """Shapes in a picture of known ``width``. If ``mirrored``, x counts from the right."""

    width: float
    mirrored: bool = False
    lines: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # drawn last, over the lines

    def path(self, steps: list[tuple[str, float, float]], tip: str = "", **style: object) -> None:
        """A path of ``(command, x, y)``. ``tip`` appears under the pointer."""
        data = " ".join(f"{command}{self._x(x):.1f},{y:.1f}" for command, x, y in steps)
        title = tip and f"<title>{escape(printable(tip))}</title>"
        self.lines.append(f'<path d="{data}"{_attributes({"fill": "none"} | style)}>{title}</path>')

    def box(self, left: float, right: float, top: float, height: float, fill: str) -> None:
        x = min(self._x(left), self._x(right))
        size = f'width="{right - left:.1f}" height="{height}" rx="3"'
        self.lines.append(f'<rect x="{x:.1f}" y="{top:.1f}" {size} fill="{fill}"/>')

    def text(self, x: float | None, y: float, text: str, size: float, **style: object) -> None:
        """Text centred on ``x``, or with None a line that starts at the left."""
        place = {"x": 0} if x is None else {"x": f"{self._x(x):.1f}", "text_anchor": "middle"}
        attributes = _attributes({**place, "y": f"{y:.1f}", "font_size": size, **style})
        self.labels.append(f"<text{attributes}>{escape(printable(text))}</text>")

    def svg(self, height: float) -> str:
        width, height = round(self.width) + 2 * _MARGIN, round(height) + 2 * _MARGIN
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="Arial, Helvetica, sans-serif" '
            f'fill="#222"><rect width="{width}" height="{height}" fill="#fff"/>'
            f'<g transform="translate({_MARGIN},{_MARGIN})">'
            f"{''.join(self.lines + self.labels)}</g></svg>"
        )

    def _x(self, x: float) -> float:
        return self.width - x if self.mirrored else x


def _attributes(values: dict[str, object]) -> str:
    return "".join(f' {name.replace("_", "-")}="{value}"' for name, value in values.items())
