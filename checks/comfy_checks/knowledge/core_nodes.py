"""The node types of the documented releases. `python -m handbook.releases.nodes CHECKOUT...` writes the list."""

from .releases import read_record

_LISTED = read_record("core-nodes")
LOCAL: tuple[str, ...] = tuple(_LISTED["local"])
# Those that --disable-api-nodes turns off.
API: tuple[str, ...] = tuple(_LISTED["api"])
NAMES = (*LOCAL, *API)
