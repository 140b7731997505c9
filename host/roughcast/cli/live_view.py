"""The monitor's terminal: a large Ra, its interval and verdict, and the trend."""

import time

from rich.align import Align
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from roughcast.cli.output import printable
from roughcast.core.reading import Reading, format_ra
from roughcast.production.state import Screen, View

# Three dots wide and five high, row by row.
GLYPHS = {
    "0": "### #.# #.# #.# ###",
    "1": ".#. ##. .#. .#. ###",
    "2": "### ..# ### #.. ###",
    "3": "### ..# ### ..# ###",
    "4": "#.# #.# ### ..# ..#",
    "5": "### #.. ### ..# ###",
    "6": "### #.. ### #.# ###",
    "7": "### ..# ..# ..# ..#",
    "8": "### #.# ### #.# ###",
    "9": "### #.# ### ..# ###",
    ".": ". . . . #",
    "-": "... ... ### ... ...",
}
COLOURS = {"ok": "green", "measure": "yellow", "cutting": "blue"} | dict.fromkeys(
    ("high", "low", "fault", "no_link"), "red"
)
BARS = "▁▂▃▄▅▆▇█"


def _large(figure: str) -> str:
    rows = zip(*(GLYPHS[character].split() for character in figure), strict=True)
    return "\n".join(map(".".join, rows)).replace("#", "██").replace(".", "  ")


def _trend(readings: tuple[Reading, ...]) -> Text:
    values = [reading.ra_um for reading in readings if reading.ra_um]
    if not values:
        return Text()
    low, high = min(values), max(values)
    text = Text(f"Earlier passes, {format_ra(low)} to {format_ra(high)} µm  ", justify="center")
    for reading in readings:
        height = round((len(BARS) - 1) * ((reading.ra_um or low) - low) / (high - low or 1))
        text.append(BARS[height] if reading.ra_um else "x", COLOURS.get(reading.verdict))
    return text


def screen(view: View) -> Group:
    word, tone = view.headline

    def centred(line: str, style: str = "") -> Text:
        return Text(printable(line), style, justify="center")

    return Group(
        centred(word, f"bold reverse {COLOURS.get(tone, 'default')}"),
        centred(time.strftime("\nRa, µm, as of %H:%M:%S")),  # a killed monitor cannot clear its screen
        Align.center(Text(_large(view.figure))),
        Text(),
        *map(centred, view.details),
        *(centred(reason, "yellow") for reason in view.reasons),
        Text(),
        _trend(view.trend),
    )


class LiveView(Screen):
    def __init__(self) -> None:
        # Transient, so that no Ra is left standing on the screen once nothing keeps it current.
        self._live = Live(console=Console(), get_renderable=lambda: screen(self.view), transient=True)
        self._live.start()

    def close(self) -> None:
        self._live.stop()
