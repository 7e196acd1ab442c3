"""Checks for a ComfyUI install. Nothing here changes it.

Only the names in `__all__` are public. Every other module may change in any release.
"""

from .core.about import __version__
from .core.cancel import Cancelled
from .core.errors import InputError
from .core.findings import Finding
from .service.doctor import Report, diagnose

__all__ = ["Cancelled", "Finding", "InputError", "Report", "__version__", "diagnose"]
