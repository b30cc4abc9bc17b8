"""What the ipywidgets panels share."""

import os
from collections.abc import Callable
from typing import Any, ClassVar

import ipywidgets as widgets
from IPython.display import display

from restyle.core.errors import without_flags
from restyle.views.html import block, paragraph

WIDE = widgets.Layout(width="98%")


def headless() -> bool:
    """Set by `restyle run` and `make demo`, whose notebooks are read as pages with no kernel."""
    return bool(os.environ.get("RESTYLE_HEADLESS"))


class Panel:
    """Shows itself in a notebook. ipywidgets swallows a callback's errors, so `guard` displays them."""

    widget: widgets.Widget
    controls: ClassVar[dict[str, str]] = {}  # what a message should name in place of each flag

    def __init__(self) -> None:
        self.error = widgets.HTML()

    def guard(self, action: Callable[[], Any]) -> Callable[..., None]:
        def guarded(*_: Any) -> None:
            self.error.value = ""
            try:
                action()
            except KeyboardInterrupt:
                self.error.value = block(paragraph("Interrupted.", "warn"))
            except Exception as error:
                self.error.value = block(
                    paragraph(without_flags(str(error), self.controls) or repr(error), "warn")
                )

        return guarded

    def watch(self, action: Callable[[], Any], *controls: widgets.Widget) -> None:
        for control in controls:
            control.observe(self.guard(action), "value")

    def button(self, text: str, action: Callable[[], Any], **look: Any) -> widgets.Button:
        button = widgets.Button(
            description=text, layout=widgets.Layout(width="auto", flex="0 0 auto"), **look
        )
        button.on_click(self.guard(action))
        return button

    def still(self) -> list[Any]:
        """What stands in for the panel where nothing can be clicked."""
        return [paragraph("Open this notebook in JupyterLab to use the panel.", "quiet")]

    def _ipython_display_(self) -> None:
        display(*(self.still() if headless() else [self.widget]))


def explained(control: widgets.Widget, hint: str) -> widgets.Widget:
    control.layout.width = "95%"
    note = widgets.HTML(block(paragraph(hint, "quiet")), layout=widgets.Layout(margin="-4px 0 2px 88px"))
    return widgets.VBox([control, note])


def columns(*children: widgets.Widget, least: int = 330) -> widgets.Widget:
    grid = f"repeat(auto-fit, minmax({least}px, 1fr))"
    return widgets.GridBox(children, layout=widgets.Layout(grid_template_columns=grid, width="100%"))
