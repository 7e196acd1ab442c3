"""Out of memory: what to try, in order."""
