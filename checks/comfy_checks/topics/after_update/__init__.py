"""Trouble that began with an update or an install."""
