"""Triton: its package, its ptxas and its small C build."""
