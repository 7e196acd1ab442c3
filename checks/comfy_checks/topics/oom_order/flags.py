"""Moved to launch_flags."""

from .launch_flags import effects as effects
