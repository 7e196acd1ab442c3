"""Probes of ComfyUI's Python and its packages."""
