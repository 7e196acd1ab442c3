"""Ask a server about a workflow. Nothing is queued."""
