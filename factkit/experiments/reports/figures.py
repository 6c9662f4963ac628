"""Charts as inline SVG. They hold no user's text: captions and legends are HTML, which wraps and escapes."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from factkit.experiments.reports.analysis import Slice
from factkit.experiments.reports.runs import StoredRun, Variant
from factkit.metrics import by_dotted_name

COLOURS = 10
# matplotlib takes no CSS variables, so it draws with stand-ins that are swapped for them afterwards.
_VARIABLES = ["quiet", "line", *(f"series-{number}" for number in range(COLOURS))]
_STAND_IN = {name: f"#abcd{position:02x}" for position, name in enumerate(_VARIABLES)}
_DASHES = ("solid", "dashed", "dotted")
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 7,
    "ytick.major.pad": 5,
    **dict.fromkeys(("grid.color", "axes.edgecolor"), _STAND_IN["line"]),
    **dict.fromkeys(("axes.labelcolor", "xtick.color", "ytick.color"), _STAND_IN["quiet"]),
}
Curve = list[tuple[float, float]]
"""Epoch and value."""


def loss_curve(run: StoredRun) -> Curve:
    """Within epochs where the run stored steps. An epoch's last point is its last step."""
    curve: Curve = []
    for entry in run.history:
        steps = entry.get("steps") or [[1, entry["loss"]]]
        curve += [(entry["epoch"] * step / steps[-1][0], loss) for step, loss in steps]
    return curve


def dev_curve(run: StoredRun, key: str) -> Curve:
    by_epoch = {entry["epoch"]: by_dotted_name(entry["dev"] or {}) for entry in run.history}
    return [(epoch, scores[key]) for epoch, scores in by_epoch.items() if key in scores]


def mean_curve(curves: Sequence[Curve]) -> Curve:
    """As far as the shortest goes, or the mean would jump wherever a seed stopped early."""
    if not all(curves):
        return []
    epochs = [epoch for epoch, _ in min(curves, key=lambda curve: curve[-1][0])]
    values = np.mean([np.interp(epochs, *np.transpose(curve)) for curve in curves], axis=0)
    return list(zip(epochs, values.tolist(), strict=True))


def coarse(curve: Curve, most_points: int = 20) -> Curve:
    """Means of neighbouring points, because overlaid noisy curves hide one another."""
    if len(curve) <= most_points:
        return curve
    return [(group[-1, 0], group[:, 1].mean()) for group in np.array_split(np.array(curve), most_points)]


@dataclass
class _Chart:
    axes: Axes
    svg: Markup = Markup()  # noqa: RUF009


class Figures:
    """The charts of one page, on which their ids must differ."""

    def __init__(self) -> None:
        self._numbers = count()

    def losses(self, run: StoredRun) -> Markup:
        return self._curves([loss_curve(run)], "Training loss by epoch", run.metrics["train"]["kept_epoch"])

    def dev_scores(self, run: StoredRun, keys: Sequence[str]) -> Markup:
        curves = [dev_curve(run, key) for key in keys]
        return self._curves(curves, "Dev scores by epoch", run.metrics["train"]["kept_epoch"])

    def overlaid_losses(self, variants: Sequence[Variant]) -> Markup:
        curves = [coarse(mean_curve([loss_curve(run) for run in variant.runs])) for variant in variants]
        return self._curves(curves, "Training loss of each variant by epoch")

    def overlaid_accuracies(self, variants: Sequence[Variant]) -> Markup:
        curves = [mean_curve([dev_curve(run, "accuracy") for run in variant.runs]) for variant in variants]
        return self._curves(curves, "Dev accuracy of each variant by epoch")

    def reliability(self, bins: Sequence[tuple[float, Slice]]) -> Markup:
        confidences = [confidence for confidence, _ in bins]
        colour = _STAND_IN["series-0"]
        with self._chart("Accuracy against confidence") as chart:
            axes = chart.axes
            axes.plot([0, 1], [0, 1], color=_STAND_IN["quiet"], linestyle="dashed", linewidth=1)
            lows, highs = zip(*(part.interval for _, part in bins), strict=True)
            axes.vlines(confidences, lows, highs, color=colour, alpha=0.35, linewidth=3)
            axes.plot(confidences, [part.accuracy for _, part in bins], "o-", color=colour, clip_on=False)
            axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Confidence", ylabel="Accuracy")
        return chart.svg

    def _curves(self, curves: Sequence[Curve], description: str, kept_epoch: int | None = None) -> Markup:
        if not any(curves):
            return Markup()
        last = max(curve[-1][0] for curve in curves if curve)
        with self._chart(description) as chart:
            axes = chart.axes
            for number, curve in enumerate(curves):
                axes.plot(
                    [epoch for epoch, _ in curve],
                    [value for _, value in curve],
                    color=_STAND_IN[f"series-{number % COLOURS}"],
                    linestyle=_DASHES[number // COLOURS % len(_DASHES)],
                    linewidth=1.4,
                    marker="o" if len(curve) <= 12 else "",
                    markersize=4,
                    gid=f"curve-{number}",
                )
            if kept_epoch and last > 1:
                axes.axvline(kept_epoch, color=_STAND_IN["quiet"], linestyle="dotted", linewidth=1)
            axes.set(xlim=(0, last * 1.04), xlabel="Epoch")
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
            axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
        return chart.svg

    @contextmanager
    def _chart(self, description: str) -> Iterator[_Chart]:
        """Axes to draw on. The chart's `svg` is set when the block ends."""
        # From the defaults, because a user's matplotlibrc may ask for LaTeX or other colours.
        with matplotlib.style.context(["default", _STYLE | {"svg.hashsalt": str(next(self._numbers))}]):
            figure = Figure(figsize=(4.4, 2.9))
            chart = _Chart(figure.add_axes((0.14, 0.17, 0.82, 0.79)))
            yield chart
            figure.savefig(stream := io.StringIO(), format="svg", transparent=True)
        chart.svg = _inline(stream.getvalue(), description)


def _inline(document: str, description: str) -> Markup:
    """An SVG file as an element that takes its size, font and colours from the page."""
    view_box = re.findall(r'viewBox="([^"]+)"', document)[0]
    body = document[document.index('<g id="figure_1">') :]
    body = body.replace('<g id="curve-', '<g data-curve="')
    body = re.sub(r'<g id="[^"]*"', "<g", body)  # These repeat from chart to chart.
    body = re.sub(r"font(?:-family)?: [^;\"]*(?:; )?", "", body)
    for name, stand_in in _STAND_IN.items():
        body = body.replace(f": {stand_in}", f": var(--{name})")
    opening = Markup('<svg class="chart" viewBox="{}" role="img" aria-label="{}">')
    return opening.format(view_box, description) + Markup(re.sub(r"\s+", " ", body))
