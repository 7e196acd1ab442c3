"""Probes of the model files."""
