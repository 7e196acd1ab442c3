"""Helpers for asking the operating system, and for reading Python source. They fill in no evidence themselves."""
