"""Line charts as SVG, side by side, on a logarithmic scale."""

import math
from dataclasses import dataclass
from pathlib import Path

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 320, 280, 50, 20, 35, 80
COLOURS = ["#0b62d6", "#c2410c"]


@dataclass
class Panel:
    title: str
    lines: dict[str, list[float]]


def text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{words}</text>'


def draw_panel(panel: Panel, labels: list[str], x_title: str) -> list[str]:
    values = [value for line in panel.lines.values() for value in line]
    low, high = math.floor(math.log10(min(values))), math.floor(math.log10(max(values))) + 1
    xs = [LEFT + i * (WIDTH - LEFT - RIGHT) / (len(labels) - 1) for i in range(len(labels))]

    def y(value: float) -> float:
        return TOP + (high - math.log10(value)) / (high - low) * (HEIGHT - TOP - BOTTOM)

    parts = [text(LEFT, 20, panel.title, 'font-weight="bold"')]
    parts.append(text((LEFT + WIDTH - RIGHT) / 2, HEIGHT - 8, x_title, 'text-anchor="middle"'))
    for tick in [step * 10.0**power for power in range(low, high) for step in (1, 3)] + [
        10**high
    ]:
        parts.append(f'<path d="M{LEFT} {y(tick):.0f}H{WIDTH - RIGHT}" stroke="#ddd"/>')
        parts.append(text(LEFT - 6, y(tick) + 4, f"{tick:,g}", 'text-anchor="end"'))
    for x, label in zip(xs, labels):
        turned = f'text-anchor="end" transform="rotate(-40 {x:.0f} {HEIGHT - BOTTOM + 16})"'
        parts.append(text(x, HEIGHT - BOTTOM + 16, label, turned))
    for i, (colour, (label, line)) in enumerate(zip(COLOURS, panel.lines.items())):
        points = " ".join(f"{x:.0f},{y(value):.0f}" for x, value in zip(xs, line))
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
        )
        parts.append(
            text(WIDTH / 2, TOP + 14 * (i + 1), label, f'fill="{colour}" text-anchor="middle"')
        )
    return parts


def draw(panels: list[Panel], labels: list[str], x_title: str) -> str:
    size = f'width="{WIDTH * len(panels)}" height="{HEIGHT}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    ]
    parts.append(f'<rect {size} fill="white"/>')
    for i, panel in enumerate(panels):
        parts += [
            f'<g transform="translate({i * WIDTH})">',
            *draw_panel(panel, labels, x_title),
            "</g>",
        ]
    return "\n".join([*parts, "</svg>\n"])


def save(
    directory: Path | None, file: str, panels: list[Panel], labels: list[str], x_title: str
) -> None:
    if directory:
        (directory / file).write_text(draw(panels, labels, x_title))
