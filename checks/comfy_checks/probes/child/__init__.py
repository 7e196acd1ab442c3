"""Jobs that run inside ComfyUI's interpreter.

This folder is copied to a temporary place and started there, so its modules import only each other,
the standard library and what they examine. A job is a function from the request to JSON data.
`trial.py` is no job: it is copied and started by itself.
"""
