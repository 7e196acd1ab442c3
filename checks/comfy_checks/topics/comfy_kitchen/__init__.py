"""comfy-kitchen, ComfyUI's library for quantised models, and its backends."""
