"""Notebooks run with the interpreter that has restyle, whatever kernel a user has named python3."""

import os

from restyle.core.storage import PACKAGE


def prefer_own_kernel() -> None:
    """Jupyter looks in JUPYTER_PATH first, and reads the "python" of a kernel's spec as its own."""
    paths = [str(PACKAGE / "jupyter"), *os.environ.get("JUPYTER_PATH", "").split(os.pathsep)]
    os.environ["JUPYTER_PATH"] = os.pathsep.join(dict.fromkeys(filter(None, paths)))
