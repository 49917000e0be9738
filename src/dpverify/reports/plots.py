"""Draws a figure. The same figure gives the same bytes, whatever the user's matplotlib settings."""

import io
import warnings
from typing import Any

from dpverify.proofs.derivation.layout import Figure

#: Okabe and Ito's colours, which readers with a colour deficiency can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_DASHES = ("-", "--", "-.", ":")
_SETTINGS = {
    "svg.hashsalt": "dpverify",
    "pdf.fonttype": 42,
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "font.size": 12,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
_MAX_LABEL = 60
_INCHES_A_LETTER = 0.07


def drawn(figure: Figure, kind: str) -> bytes:
    """The figure as `svg`, `pdf` or `png`."""
    import matplotlib
    from matplotlib.figure import Figure as Canvas

    settings: Any = {k: v for k, v in matplotlib.rcParamsDefault.items() if k != "backend"}
    with matplotlib.rc_context(settings | _SETTINGS), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # About a glyph that the fonts lack.
        canvas = Canvas(figsize=(5.6, 3.3), layout="constrained")
        _draw(canvas, figure)
        buffer = io.BytesIO()
        canvas.savefig(buffer, format=kind, metadata=_UNDATED[kind], dpi=200)
    return buffer.getvalue()


def _draw(canvas: Any, figure: Figure) -> None:
    axes, handles = canvas.subplots(), []
    count, places = len(figure.series), range(len(figure.x))
    for i, (_, values) in enumerate(figure.series):
        colour = _COLOURS[i % len(_COLOURS)]
        if figure.is_bars:
            shifted = [x + 0.8 * (i + 0.5) / count - 0.4 for x in places]
            handles.append(axes.bar(shifted, values, 0.8 / count, color=colour))
        else:
            marker = "o" if len(places) <= 12 else ""
            dashes = _DASHES[i % len(_DASHES)]
            handles += axes.plot(figure.x, values, dashes, color=colour, marker=marker, ms=4)
    if figure.is_bars:
        names = [_label(str(x)) for x in figure.x]
        crowded = len(names) * max(map(len, names)) > 50
        axes.set_xticks(places, names, rotation=90 * crowded)
        if crowded:  # Upright labels get room of their own, and take none from the bars.
            canvas.set_figheight(canvas.get_figheight() + _INCHES_A_LETTER * max(map(len, names)))
    elif figure.log_x:
        axes.set_xscale("log")
    if figure.log_y:
        axes.set_yscale("log")
    axes.set(xlabel=_label(figure.x_label), ylabel=_label(figure.y_label))
    labels = [_label(label) for label, _ in figure.series]
    columns = count if sum(len(label) + 6 for label in labels) < 72 else 1
    canvas.legend(handles, labels, loc="outside upper center", ncols=columns, frameon=False)


def shortened(text: str, limit: int = _MAX_LABEL) -> str:
    printable = "".join(c if c.isprintable() else " " for c in text)
    return printable if len(printable) <= limit else printable[: limit - 1] + "…"


def _label(text: str) -> str:
    """Plain text: matplotlib would read what is between dollar signs as maths."""
    return shortened(text).replace("$", r"\$")
