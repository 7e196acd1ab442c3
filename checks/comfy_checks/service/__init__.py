"""Everything that a front end can do, with plain arguments and plain results. Nothing here prints or asks.

What starts other programs takes `cancel`, an event that another thread may set, and what is slow takes
`progress`, which is called with a line of text. Results are in the language that the caller has set.
"""
