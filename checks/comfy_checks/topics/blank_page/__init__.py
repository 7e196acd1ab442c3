"""A blank page, Reconnecting, or no Manager."""
