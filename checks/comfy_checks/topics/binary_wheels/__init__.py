"""Compiled packages that do not load, and native crashes."""
