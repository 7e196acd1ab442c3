"""Constructed faults for the blank-page article."""

from __future__ import annotations

from comfy_checks.evidence.contents import Listener, NodePack, Port
from comfy_checks.evidence.install import Package
from comfy_checks.evidence.page import Manager, PackScripts, SettingsFile
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import OUTER, fault, set_flags, there


def running(s: Snapshot) -> None:
    s.ports = [Port("127.0.0.1", 8188, "taken", listener=Listener(9120, "python.exe", this_comfyui=True))]


@fault("server.running", "info", running)
def stopped(s: Snapshot) -> None:
    s.ports = [Port("127.0.0.1", 8188, "free")]


@fault("frontend.files")
def a_script_was_removed(s: Snapshot) -> None:
    there(s.frontend).damaged = ["assets/index-Chvz2wUd.js"]


@fault("frontend.version", "info")
def upgraded_alone(s: Snapshot) -> None:
    there(s.python).packages["comfyui-frontend-package"] = Package("1.50.0")


@fault("frontend.extensions", "info")
def installed_twice(s: Snapshot) -> None:
    there(s.nodes).append(NodePack("example-node-main"))
    s.scripts = [PackScripts(pack.name, ["example.Preview"]) for pack in there(s.nodes)]


def built_in_manager(s: Snapshot) -> None:
    set_flags(s, "--windows-standalone-build --enable-manager")
    there(s.python).packages["comfyui-manager"] = Package("4.2.2")
    s.manager = Manager("built-in", OUTER + r"\ComfyUI\user\__manager\config.ini")


@fault("manager.loads", "warn", built_in_manager)
def flag_without_package(s: Snapshot) -> None:
    del there(s.python).packages["comfyui-manager"]
    s.manager = Manager("none")


@fault("manager.security", "warn", built_in_manager)
def level_from_the_error_message(s: Snapshot) -> None:
    there(s.manager).level = "middle"


@fault("settings.readable", "warn")
def cut_short(s: Snapshot) -> None:
    s.settings = [SettingsFile(OUTER + r"\ComfyUI\user\default\comfy.settings.json", "damaged", 14)]
