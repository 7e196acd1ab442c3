"""The steps and commands that several topics give."""
