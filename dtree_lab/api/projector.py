"""Large type, for the back of the room."""

from typing import Any

from dtree_lab.api import arguments


def large_type(scale: float = 1.25) -> Any:
    """Enlarge text, code, labs and pictures for as long as this cell's output is on the page."""
    from IPython.display import HTML

    arguments.number("scale=", scale, 1, 3)
    return HTML(
        f"<style>.jp-OutputArea-output,.jp-RenderedMarkdown{{zoom:{scale}}}"
        ".jp-OutputArea-output .jp-RenderedMarkdown{zoom:1}"
        f".jp-Cell .cm-editor{{font-size:{13 * scale:.0f}px}}</style>"
        f"Type is at {scale:.0%}. Clear this output to go back."
    )
