"""Probes of ComfyUI itself: its source, checkout, database, port, page and folders."""
