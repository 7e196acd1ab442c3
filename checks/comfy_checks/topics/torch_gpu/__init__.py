"""torch cannot use the GPU."""
