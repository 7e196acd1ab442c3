"""Find a ComfyUI server, and ask it questions."""
