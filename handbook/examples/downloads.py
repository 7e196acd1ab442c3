"""Constructed faults for the downloads article."""

from __future__ import annotations

from comfy_checks.evidence.contents import NodePack
from comfy_checks.evidence.downloads import Disk, Proxy
from comfy_checks.evidence.install import Package
from comfy_checks.evidence.page import Manager
from comfy_checks.evidence.snapshot import Snapshot
from comfy_checks.topics.examples import GIB, OUTER, fault, there


def behind_a_proxy(s: Snapshot) -> None:
    there(s.network).proxies = [Proxy("HTTPS_PROXY", "https", "http", 7890, listening=True)]


@fault("downloads.proxy", "warn", behind_a_proxy)
def proxy_is_closed(s: Snapshot) -> None:
    there(s.network).proxies[0].listening = False


def with_a_mirror(s: Snapshot) -> None:
    there(s.network).mirrors = {"HF_ENDPOINT": True}


@fault("downloads.mirror", "warn", with_a_mirror)
def mirror_in_quotes(s: Snapshot) -> None:
    there(s.network).mirrors = {"HF_ENDPOINT": False}


@fault("downloads.certificates", "warn")
def left_by_another_program(s: Snapshot) -> None:
    there(s.network).certificates = {"CURL_CA_BUNDLE": r"C:\Program Files\Example\ssl\ca-bundle.crt"}


def logged_in(s: Snapshot) -> None:
    there(s.network).has_token = True


@fault("downloads.token", "info", logged_in)
def no_token(s: Snapshot) -> None:
    there(s.network).has_token = False


@fault("downloads.offline", "info")
def offline(s: Snapshot) -> None:
    s.switches = {"HF_HUB_OFFLINE": "1"}


@fault("downloads.cache", "warn")
def drive_is_unplugged(s: Snapshot) -> None:
    there(s.disks)[-1] = Disk("hub", r"E:\huggingface\hub")


@fault("disk.space", "warn")
def system_drive_is_full(s: Snapshot) -> None:
    there(s.disks)[-1].free = GIB // 5


@fault("tools.git", "warn")
def manager_without_git(s: Snapshot) -> None:
    there(s.nodes).append(NodePack("comfyui-manager"))
    s.manager = Manager("node-pack", OUTER + r"\ComfyUI\user\__manager\config.ini")
    there(s.programs).git = None


def with_ffmpeg(s: Snapshot) -> None:
    there(s.programs).ffmpeg = r"C:\ffmpeg\bin\ffmpeg.exe"


@fault("tools.ffmpeg", "info", with_ffmpeg)
def wrapper_alone(s: Snapshot) -> None:
    there(s.nodes).append(NodePack("example-audio", ["pydub"]))
    there(s.python).packages["pydub"] = Package("0.25.1")
    there(s.programs).ffmpeg = None
