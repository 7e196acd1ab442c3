"""The command line and the ways of showing a result. They parse and show, and leave the work to `service`."""
