"""Talk to a ComfyUI server over HTTP, whether the reader's or a trial's. Nothing here starts one."""
