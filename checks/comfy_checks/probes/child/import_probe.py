"""Import packages that look damaged, to see whether it matters."""

from __future__ import annotations

import importlib
import traceback
from typing import Any

from . import capture


def load(request: dict[str, Any]) -> dict[str, str]:
    """Import each package, and give its error or an empty text."""
    errors = {}
    for name, module in request["modules"].items():
        try:
            with capture.output():
                loaded = importlib.import_module(module)
            # A folder without its __init__.py imports as an empty namespace.
            errors[name] = "" if getattr(loaded, "__file__", None) else f"{module}/__init__.py"
        except Exception as error:
            errors[name] = traceback.format_exception_only(type(error), error)[-1]
    return errors
