"""What a server says about its nodes, folders and files. Every request is a GET."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, unquote, urlencode

from ...core.json_values import as_dict, as_list, as_text, dicts
from ...core.versions import numbers
from ...workflows.definitions import Definitions
from .client import Server, ServerError

_LARGEST_SCRIPT = 16 * 2**20
# From this release on, a loader refuses a file outside ComfyUI's own folders, as /view always did.
_CONFINED_SINCE = (0, 30)


class Answers:
    """Fetches all the answers when it is made. Raises ServerError unless the server gives its node definitions."""

    def __init__(self, server: Server, timeout: float) -> None:
        self.server, self.timeout = server, timeout
        info = as_dict(server.get("/object_info", timeout))
        if not any("input" in as_dict(node) for node in info.values()):
            raise ServerError.not_comfyui(server)
        self.definitions = Definitions(info)
        self.system = as_dict(as_dict(self._optional("/system_stats")).get("system"))
        # By ComfyUI's key, with those that packs have added.
        self.folders = {
            key: list(filter(None, map(as_text, as_list(paths))))
            for key, paths in as_dict(self._optional("/internal/folder_paths")).items()
        }
        self.on_this_disk = self._on_this_disk()
        self.replacements = self._replacements()
        self.script_paths = self._script_paths()
        entries = dicts(as_dict(self._optional("/internal/logs/raw")).get("entries"))
        self.console = "".join(as_text(entry.get("m")) for entry in entries)

    def _optional(self, path: str) -> Any:
        with contextlib.suppress(ServerError):
            return self.server.get(path, self.timeout)
        return None

    def _on_this_disk(self) -> bool:
        """Whether the server's folders are ours. One in a container or behind a tunnel is on loopback too."""
        try:
            loopback = self.server.host == "localhost" or ipaddress.ip_address(self.server.host).is_loopback
        except ValueError:
            return False
        return loopback and any(map(os.path.isdir, self.folders.get("custom_nodes", ())))

    def _replacements(self) -> dict[str, str]:
        offers = as_dict(self._optional("/node_replacements"))
        new = {old: as_text(one.get("new_node_id")) for old in offers for one in dicts(offers[old])[:1]}
        return {old: name for old, name in new.items() if self.definitions.get(name)}

    def _script_paths(self) -> dict[str, list[str]]:
        """The scripts that the page loads, by the name under which their pack serves them."""
        found: dict[str, list[str]] = {}
        for path in map(as_text, as_list(self._optional("/extensions"))):
            if (named := re.match(r"/extensions/([^/]+)/", path)) and named[1] != "core":
                found.setdefault(unquote(named[1]), []).append(path)
        return found

    def scripts(self, pack: str) -> Iterator[str]:
        for path in self.script_paths[pack]:
            with contextlib.suppress(ServerError):
                _status, body = self.server.request(quote(path, safe="/%"), self.timeout, _LARGEST_SCRIPT)
                yield body.decode("utf-8", "replace")

    def lacks_file(self, name: str) -> bool | None:
        """Whether it lacks a file that it does not list, such as one in a subfolder. None if it does not say."""
        path, kind = name, "input"
        # Another folder is named after the file, as in "a.png [output]".
        if marked := re.fullmatch(r"(.*) \[(input|output|temp)\]", name):
            path, kind = marked.groups()
        if self.system.get("os") in ("nt", "win32"):
            path = path.replace("\\", "/")
        folder, _slash, file = path.rpartition("/")
        query = urlencode({"filename": file, "subfolder": folder, "type": kind}, errors="replace")
        try:
            status, _body = self.server.request(f"/view?{query}", self.timeout, 1024)
        except ServerError as error:
            status = error.status or 0
        if status == 400 and file == name:
            # /view refuses a name with "..". If the file were in the input folder, the server would list it.
            return True
        if status == 403 and numbers(as_text(self.system.get("comfyui_version"))) >= _CONFINED_SINCE:
            return True
        return {200: False, 404: True}.get(status)
