"""Show the service's results in a terminal. Text from the reader's machine stays text."""
