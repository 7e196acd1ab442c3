"""Tables that need no machine: published builds, the facts of ComfyUI's releases, its loaders, exit codes."""
