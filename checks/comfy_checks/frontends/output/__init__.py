"""Show findings: in a terminal, as JSON and as HTML. Text from the reader's machine stays text in each."""
