"""The earlier name of `service.doctor`."""

from .service.doctor import Report, diagnose, judge

__all__ = ["Report", "diagnose", "judge"]
