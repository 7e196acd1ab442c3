"""ComfyUI will not start."""
