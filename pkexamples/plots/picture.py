"""A Matplotlib figure that shows itself in a notebook without pyplot."""

from io import BytesIO

from matplotlib.figure import Figure

SCREEN_WIDTH_PIXELS = 600


class Picture(Figure):
    """A figure that appears when it is the last line of a cell."""

    def png(self) -> bytes:
        """Return the figure as a PNG file's contents."""
        file = BytesIO()
        self.savefig(file, format="png", metadata={"Software": None})
        return file.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.png(), {"width": SCREEN_WIDTH_PIXELS}

    def __repr__(self) -> str:
        return "<Figure>"
