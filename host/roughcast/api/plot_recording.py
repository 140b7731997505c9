"""`roughcast.plot_recording`: a recording with its passes, for a notebook."""

from typing import Any

from matplotlib.figure import Figure

from roughcast.api.features import FeatureOptions, Recordings, list_of
from roughcast.report.recording_plot import draw, outline


def plot_recording(recording: Recordings, **options: Any) -> Figure:
    """Draw a force recording with the zero, the steady part and the flags of each pass.

    Parameters
    ----------
    recording : path, list of paths, array, dict of arrays or DataFrame
        One recording gets a panel for each force. Several get one each, for the normal force.
    **options
        The keywords of `roughcast.features`, such as `rate=` and `normal=`.

    Returns
    -------
    matplotlib.figure.Figure
        A notebook shows it, and its `savefig` writes it.
    """
    sources, chosen = list_of(recording), FeatureOptions(**options)
    return draw([panel for one in sources for panel in outline(chosen.measure(one), len(sources) == 1)])
