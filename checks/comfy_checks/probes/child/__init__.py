"""Jobs that run inside ComfyUI's interpreter.

This folder is copied to a temporary place and started there, so its modules import only each other,
the standard library and what they examine. A job is a function from the request to JSON data.
`*_probe.py` are the usual jobs, and `live_*.py` the computations of --live. `trial*.py` are no jobs:
they run ComfyUI's main.py for a trial start.
"""
