"""Custom nodes that fail to import."""
