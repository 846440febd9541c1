"""How a picture looks. In a page it takes the page's colours; alone it brings the same ones along."""

from collections.abc import Callable
from functools import cache

from swarmstudio.engine.graph import COLOURS

# Light and dark, as in static/css/base.css.
PALETTE = {
    "bg": ("#f6f7f9", "#0f1218"),
    "surface": ("#ffffff", "#181c25"),
    "sunken": ("#f0f2f5", "#222734"),
    "border-strong": ("#cdd2dc", "#414a5e"),
    "text": ("#1b2130", "#e7eaf1"),
    "muted": ("#556077", "#a1abbf"),
    "edge": ("#556077", "#96a1b8"),
    "link": ("#4338ca", "#a9b1fd"),
    "agent-0": ("#1f5ce0", "#7cabff"),
    "agent-1": ("#0f766e", "#43d1bf"),
    "agent-2": ("#b93d0b", "#fb9a5b"),
    "agent-3": ("#8b2be0", "#c89bfc"),
    "agent-4": ("#be185d", "#f78bbd"),
    "agent-5": ("#47730e", "#a3d655"),
    "agent-6": ("#0a6c96", "#5ccbf0"),
    "agent-7": ("#8a5c06", "#ebc24a"),
    "agent-8": ("#a21c9c", "#ec92ee"),
    "agent-9": ("#525f76", "#aab6ca"),
}
_FONT = "Inter,system-ui,'Segoe UI',Roboto,'Noto Sans',sans-serif"


@cache
def stylesheet(standalone: bool) -> str:
    # An inline picture's rules apply to the whole page, so each is tied to the picture's class.
    shapes = _rules(
        {
            "": f"display:block;max-width:100%;height:auto;margin:auto;font-family:{_FONT}",
            "text": "unicode-bidi:plaintext",
            ".p-line": "fill:none;stroke-linecap:round",
            ".p-delegate .p-line": "stroke-dasharray:6 6",
            ".p-spoke": "stroke-dasharray:1 6;stroke-width:2",
            ".p-unused .p-line,.p-unused .p-head,.p-unused .p-tint": "opacity:.3",
            ".p-unused .p-card": "stroke-dasharray:5 4",
            "a:hover text": "text-decoration:underline",
        }
    )
    if not standalone:
        return shapes + _colours(lambda name: f"var(--{name})")
    light, dark = _colours(lambda name: PALETTE[name][0]), _colours(lambda name: PALETTE[name][1])
    return f"{shapes}{light}@media (prefers-color-scheme:dark){{{dark}}}"


def _colours(colour: Callable[[str], str]) -> str:
    tints = {f".p-{number}": f"fill:{colour(f'agent-{number}')}" for number in range(COLOURS)}
    return _rules(
        {
            "text": f"fill:{colour('text')}",
            ".p-sheet": f"fill:{colour('bg')}",
            ".p-card": f"fill:{colour('surface')};stroke:{colour('border-strong')}",
            ".p-frame": f"fill:{colour('sunken')};stroke:{colour('border-strong')}",
            ".p-quiet": f"fill:{colour('muted')}",
            ".p-line": f"stroke:{colour('edge')}",
            ".p-head": f"fill:{colour('edge')}",
            ".p-delegate .p-head": f"fill:{colour('surface')};stroke:{colour('edge')};stroke-width:1.5",
            "a .p-label": f"fill:{colour('link')}",
        }
        | tints
    )


def _rules(rules: dict[str, str]) -> str:
    return "".join(
        ",".join(f".team-picture {one}" for one in selectors.split(",")) + f"{{{declarations}}}"
        for selectors, declarations in rules.items()
    )
