"""Downloads that fail. These checks read settings, and make no request."""
