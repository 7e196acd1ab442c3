"""Damaged, missing and mismatched model files."""
