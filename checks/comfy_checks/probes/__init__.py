"""Gather evidence from the machine. A probe reads, and writes only to its own temporary folder."""
