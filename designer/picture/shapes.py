"""The SVG of one thing in a picture. All text passes through `escape` here."""

from designer.picture.geometry import Box, Curve
from designer.picture.lettering import escape, fit
from designer.picture.scene import LABEL_LINE, LABEL_SIZE


def rectangle(box: Box, css: str, radius: float = 10) -> str:
    size = f'width="{box.size.real:.0f}" height="{box.size.imag:.0f}"'
    return f'<rect class="{css}" x="{box.corner.real:.0f}" y="{box.corner.imag:.0f}" {size} rx="{radius}"/>'


def text(content: str, at: complex, size: float, css: str = "", anchor: str = "start", weight: int = 400) -> str:
    font = f'font-size="{size}" font-weight="{weight}" text-anchor="{anchor}"'
    return f'<text class="{css}" x="{at.real:.0f}" y="{at.imag:.0f}" {font}>{escape(content)}</text>' if content else ""


def pill(lines: list[str], box: Box) -> str:
    top = box.centre + (4 - LABEL_LINE * (len(lines) - 1) / 2) * 1j
    rows = (
        text(line, top + LABEL_LINE * row * 1j, LABEL_SIZE, "p-quiet p-label", "middle")
        for row, line in enumerate(lines)
    )
    return rectangle(box, "p-card", 11) + "".join(rows)


def heading(name: str, corner: complex, colour: int, room: float, size: float) -> str:
    """A node's colour and name, on the first line of its box."""
    at = corner + 20 + 20j
    dot = f'<circle class="p-tint p-{colour}" cx="{at.real:.0f}" cy="{at.imag:.0f}" r="{size / 2.8:.0f}"/>'
    return dot + text(fit(name, size * 1.05, room - 44), at + complex(size * 0.85, size * 0.35), size, weight=650)


def line(start: complex, end: complex, css: str) -> str:
    return f'<path class="p-line {css}" d="M{_pair(start)}L{_pair(end)}"/>'


def arrow(curve: Curve, kind: str, width: float) -> str:
    """As on the canvas, a delegation is dashed and has a hollow head.

    A flow is thick there. Here it also has a square foot, for when thickness shows how often an edge was taken.
    """
    direction = (curve.d - curve.c) / (abs(curve.d - curve.c) or 1)
    length = 8 + 1.6 * width
    base, wing = curve.d - direction * length, direction * 1j * length * 0.45
    path = f"M{_pair(curve.a)}C{_pair(curve.b)} {_pair(curve.c + base - curve.d)} {_pair(base)}"
    head = f"M{_pair(curve.d)}L{_pair(base + wing)}L{_pair(base - wing)}Z"
    foot = rectangle(Box(curve.a, (8 + width) * (1 + 1j)), "p-head", 1) if kind == "flow" else ""
    return (
        f'<g class="p-{kind}"><path class="p-line" stroke-width="{width:.1f}" d="{path}"/>'
        f'<path class="p-head" d="{head}"/>{foot}</g>'
    )


def group(content: str, title: str, href: str = "", unused: bool = False) -> str:
    """With a tooltip, and as a link if `href` is a path or a web address."""
    inside = f'class="{"p-unused" if unused else ""}"><title>{escape(title)}</title>{content}'
    if href.startswith(("/", "#", "http://", "https://")):
        return f'<a href="{escape(href)}" {inside}</a>'
    return f"<g {inside}</g>"


def _pair(point: complex) -> str:
    return f"{point.real:.1f} {point.imag:.1f}"
