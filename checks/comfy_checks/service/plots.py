"""Charts for notebooks. matplotlib is optional, and imported only when one is drawn."""

from __future__ import annotations

import importlib.util
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError
from ..core.i18n import _
from ..core.sizes import GIB, gib
from ..core.skip import Skip, need
from ..core.text import one_line
from ..evidence import required
from ..evidence.snapshot import Snapshot
from ..topics.live import ran, where
from ..topics.oom_order.vram_budget import vram_budget
from ..topics.workflows.memory import capacities, sized_models

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_BACKEND_COLOURS = {"eager": "#999999", "cuda": "#009E73", "triton": "#0072B2"}
_BUDGET_COLOURS = ("#D55E00", "#0072B2", "#E69F00", "#F0E442", "#009E73")
Draw = Callable[[Any], None]


@dataclass(frozen=True, repr=False)
class Chart:
    """What Jupyter shows: a picture, or else the text, which then says why there is none."""

    text: str
    svg: str | None = None

    def __repr__(self) -> str:
        return self.text

    def _repr_svg_(self) -> str | None:
        return self.svg


def _vram(s: Snapshot) -> tuple[str, Draw]:
    budget = vram_budget(s)

    def draw(axes: Any) -> None:
        left, parts = 0.0, budget.parts()
        for (name, size), colour in zip(parts.items(), _BUDGET_COLOURS[-len(parts) :], strict=True):
            axes.barh(0, size / GIB, left=left, color=colour, label=f"{name}: {gib(size)}")
            left += size / GIB
        axes.set(xlim=(0, budget.total / GIB), xlabel="GiB", yticks=[])
        axes.figure.set_figheight(2.2)

    return _("VRAM of {name}", name=required.gpu(s).name), draw


def _backends(s: Snapshot) -> tuple[str, Draw]:
    live = ran(s)
    timed = {
        name: {op.name: op.milliseconds for op in operations if op.outcome == "match" and op.milliseconds}
        for name, operations in live.backends.items()
    }
    timed = need({name: times for name, times in timed.items() if times} or None, _("No backend was timed."))
    rows = list(dict.fromkeys(operation for times in timed.values() for operation in times))

    def draw(axes: Any) -> None:
        height = 0.8 / len(timed)
        for index, (name, times) in enumerate(timed.items()):
            places = [rows.index(operation) - 0.4 + (index + 0.5) * height for operation in times]
            bars = axes.barh(
                places, list(times.values()), height, color=_BACKEND_COLOURS.get(name), label=name
            )
            axes.bar_label(bars, fmt="%.3g", padding=3, fontsize=8)
        axes.set_yticks(range(len(rows)), rows)
        axes.invert_yaxis()
        axes.margins(x=0.1)
        axes.set_xlabel(_("Milliseconds per call; shorter is faster. Only right results are shown."))

    return where(live), draw


def _models(s: Snapshot) -> tuple[str, Draw]:
    models, (vram, ram) = sized_models(s), capacities(s)

    def draw(axes: Any) -> None:
        bars = axes.barh(range(len(models)), [(model.size or 0) / GIB for model in models], color="#0072B2")
        axes.bar_label(bars, fmt="%.1f", padding=3, fontsize=8)
        axes.set_yticks(range(len(models)), [one_line(model.name)[-48:] for model in models])
        axes.invert_yaxis()
        for name, size, colour in (("VRAM", vram, "#D55E00"), ("RAM", ram, "#009E73")):
            if size:
                axes.axvline(size / GIB, color=colour, linestyle="--", label=f"{name}: {gib(size)}")
        axes.set_xlabel("GiB")

    return _("The workflow's model files"), draw


def _svg(title: str, draw: Draw) -> str:
    import matplotlib
    from matplotlib.figure import Figure

    # Text stays text: the browser has the Chinese fonts that matplotlib lacks, and a "$" is no formula.
    settings: Any = {"svg.fonttype": "none", "text.parse_math": False}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(8, 4.5), layout="constrained")
        axes = figure.subplots()
        draw(axes)
        axes.set_title(title, loc="left")
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
        picture = io.StringIO()
        figure.savefig(picture, format="svg")
    return picture.getvalue()


def plot(s: Snapshot, name: str) -> Chart:
    """Draw "vram", how the card's memory is divided, "backends", comfy-kitchen's timings, or "models"."""
    charts = {"vram": _vram, "backends": _backends, "models": _models}
    if name not in charts:
        raise InputError(
            _("There is no chart named {name}. Try: {names}", name=name, names=", ".join(charts))
        )
    try:
        title, draw = charts[name](s)
    except Skip as reason:
        return Chart(_("There is nothing to draw. {reason}", reason=reason))
    if importlib.util.find_spec("matplotlib") is None:
        return Chart(_("To see this chart, install matplotlib in the notebook's kernel."))
    return Chart(one_line(title), _svg(one_line(title), draw))
