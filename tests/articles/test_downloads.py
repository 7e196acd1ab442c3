"""Settings that break a download. Where requests can show the fault, it does, against a port of this test's own."""

import os
import shutil
import socket
import sys

import pytest
import requests

from comfy_checks.core.sizes import GIB
from comfy_checks.diagnosis.run import run_checks
from comfy_checks.evidence import store
from comfy_checks.evidence.downloads import Proxy
from comfy_checks.evidence.install import Package
from comfy_checks.probes.machine.network import proxies
from comfy_checks.service.doctor import judge
from comfy_checks.topics.examples import set_log
from handbook.examples import examples
from handbook.examples.machines import portable

from .installs import free_port, write


@pytest.fixture(autouse=True)
def no_settings(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.upper().endswith(
            ("_PROXY", "_CA_BUNDLE", "SSL_CERT_FILE", "_ENDPOINT", "_OFFLINE", "_TOKEN")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))


def judged(install, check, flags=""):
    return install.diagnose(flags, only=check)[check]


def download():
    return requests.get(f"https://127.0.0.1:{free_port()}/", timeout=5)


@pytest.mark.proves("downloads.proxy")
@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no table of ports to read")
def test_a_proxy_that_was_closed_and_its_password(install, monkeypatch, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://artist:hunter2@127.0.0.1:{proxy.getsockname()[1]}")
        assert judged(install, "downloads.proxy").status == "pass"
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    with pytest.raises(requests.exceptions.ProxyError):
        download()
    monkeypatch.setenv("HF_ENDPOINT", "https://artist:hunter2@mirror.example/private")
    monkeypatch.setenv("HF_TOKEN", "hunter2")
    report = install.diagnose()
    assert (report["downloads.proxy"].status, report["downloads.proxy"].subjects) == (
        "warn",
        ("HTTPS_PROXY",),
    )
    kept = f"{report._snapshot!r} {report.findings!r}"
    assert not any(word in kept for word in ("artist", "hunter2", "mirror.example"))
    store.save(report._snapshot, tmp_path / "snapshot.json")
    assert store.load(tmp_path / "snapshot.json").network.proxies == report._snapshot.network.proxies


@pytest.mark.parametrize(
    ("value", "scheme", "port"),
    [
        ("127.0.0.1:7890", "http", 7890),
        ("SOCKS5H://localhost:1080/", "socks5h", 1080),
        ("http://[::1]:8080", "http", 8080),
        ("http://me:p@ss@proxy.example:3128", "http", None),
        ('"http://127.0.0.1:7890"', None, None),
        ("http://127.0.0.1:7890 ", None, None),
        ("http://127.0.0.1：7890", None, None),
        ("socks://127.0.0.1:7890", None, None),
        ("http://localhost:1234/5@proxy.example", None, None),
        ("secret://x", None, None),
    ],
)
def test_only_the_kind_and_a_local_port_are_kept(value, scheme, port):
    assert proxies({"HTTPS_PROXY": value}) == [Proxy("HTTPS_PROXY", "https", scheme, port)]


def test_the_variables_that_python_would_use():
    assert [p.variable for p in proxies({"https_proxy": "a:1", "HTTPS_PROXY": "b:1"})] == ["https_proxy"]
    assert proxies({"HTTPS_PROXY": "b:1", "NO_PROXY": "*"}) == []


@pytest.mark.parametrize(
    ("hub", "kinds", "install"),
    [
        ("1.2.0", {"all": "socks5"}, "socksio pysocks"),
        ("1.2.0", {"https": "http", "all": "socks5"}, "socksio"),
        ("0.36.0", {"https": "socks5"}, "pysocks"),
        ("0.36.0", {"https": "http", "all": "socks5"}, None),
    ],
)
def test_socks_needs_a_package_for_each_library_that_meets_it(hub, kinds, install):
    s = portable()
    s.python.packages["huggingface-hub"] = Package(hub)
    s.network.proxies = [Proxy(f"{serves}_proxy", serves, scheme) for serves, scheme in kinds.items()]
    finding = judge(s)["downloads.proxy"]
    assert [command.partition(" install ")[2] for command in finding.commands] == (
        [install] if install else []
    )


def test_a_local_proxy_that_cannot_be_seen_is_no_pass():
    s = examples()["downloads.proxy"].passing()
    s.network.proxies[0].listening = None
    assert judge(s)["downloads.proxy"].status == "skip"


@pytest.mark.proves("downloads.mirror")
@pytest.mark.parametrize("value", ["mirror.example", '"https://mirror.example"'])
def test_a_mirror_that_is_no_address(install, monkeypatch, value):
    with pytest.raises(requests.exceptions.RequestException):
        session = requests.Session()
        session.get_adapter(requests.Request("GET", f"{value}/model").prepare().url)
    monkeypatch.setenv("HF_ENDPOINT", value)
    assert judged(install, "downloads.mirror").status == "warn"
    monkeypatch.setenv("HF_ENDPOINT", "https://mirror.example/")
    assert judged(install, "downloads.mirror").status == "pass"
    install.add("hf-xet", "1.8.2")
    assert "HF_HUB_DISABLE_XET" in judged(install, "downloads.mirror").commands[0]


def test_desktop_is_sent_to_its_own_variables_and_to_no_launcher():
    s = examples()["downloads.offline"].failing()
    s.install.kind, s.network.mirrors = "desktop", {"HF_ENDPOINT": True}
    s.python.packages["hf-xet"] = Package("1.8.2")
    for check, named in [
        ("downloads.mirror", "HF_HUB_DISABLE_XET=1"),
        ("downloads.offline", "HF_HUB_OFFLINE"),
    ]:
        found = judge(s)[check]
        assert "Startup Args, Environment Variables" in found.fix and named in found.fix
        assert "launcher" not in found.fix and not found.commands


@pytest.mark.proves("downloads.certificates")
def test_a_certificate_file_that_is_gone(install, monkeypatch, tmp_path):
    monkeypatch.setenv("CURL_CA_BUNDLE", str(tmp_path / "gone.crt"))
    with pytest.raises(OSError, match="suitable TLS CA certificate bundle"):
        download()
    assert judged(install, "downloads.certificates").subjects == ("CURL_CA_BUNDLE",)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", requests.certs.where())
    assert judged(install, "downloads.certificates").status == "pass"


@pytest.mark.proves("downloads.token")
def test_moving_the_cache_leaves_the_token_behind(install, monkeypatch, tmp_path):
    write(tmp_path / "hf/token", "secret")
    assert judged(install, "downloads.token").status == "pass"
    monkeypatch.setenv("HF_HOME", str(tmp_path / "elsewhere"))
    assert judged(install, "downloads.token").status == "info"


def test_no_token_is_asked_for_while_a_mirror_would_get_it(install, monkeypatch):
    assert "Save the token" in judged(install, "downloads.token").fix
    monkeypatch.setenv("HF_ENDPOINT", "https://mirror.invalid")
    fix = judged(install, "downloads.token").fix
    assert "in your browser" in fix and "Save the token" not in fix


@pytest.mark.proves("downloads.offline")
def test_the_first_offline_variable_decides(install, monkeypatch):
    monkeypatch.setenv("TRANSFORMERS_OFFLINE", "true")
    assert judged(install, "downloads.offline").status == "info"
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")
    assert judged(install, "downloads.offline").status == "pass"


@pytest.mark.proves("downloads.cache")
def test_a_cache_that_cannot_be_made(install, monkeypatch, tmp_path):
    assert str(tmp_path / "hf" / "hub") in judged(install, "downloads.cache").summary
    assert not (tmp_path / "hf").exists()
    monkeypatch.setenv("HF_HUB_CACHE", str(write(tmp_path / "file") / "hub"))
    assert judged(install, "downloads.cache").status == "warn"


def test_each_folder_is_measured_on_its_own_drive(install, monkeypatch, tmp_path):
    (tmp_path / "hf").mkdir()
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(
        shutil, "disk_usage", lambda path: usage._replace(free=0 if path == tmp_path / "hf" else 2**40)
    )
    finding = judged(install, "disk.space")
    assert (finding.status, len(finding.evidence), "HF_HOME" in finding.fix) == ("warn", 1, True)


@pytest.mark.parametrize(("free", "status"), [(2 * GIB - 1, "warn"), (2 * GIB, "pass")])
def test_a_drive_is_nearly_full_below_two_gib(free, status):
    s = portable()
    s.disks[0].free = free
    assert run_checks(s, ["disk.space"])["disk.space"].status == status


@pytest.mark.proves("tools.git", "tools.ffmpeg")
def test_programs_are_missed_only_by_those_who_call_them(install, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def statuses():
        return [finding.status for finding in sorted(install.diagnose(only="tools").findings, key=str)]

    assert statuses() == ["skip", "skip"]
    install.node("ComfyUI-Manager")
    install.node("audio", "pydub")
    assert statuses() == ["info", "warn"]
    for name in ("git", "ffmpeg"):
        write(tmp_path / "bin" / (name + ".exe" * (os.name == "nt"))).chmod(0o755)
    assert statuses() == ["pass", "pass"]


@pytest.mark.parametrize(
    ("check", "line", "blamed"),
    [
        ("downloads.token", "OSError: Cannot access gated repo for url https://huggingface.co/a/b.", True),
        ("downloads.token", "urllib.error.HTTPError: HTTP Error 404: Not Found", False),
        ("tools.ffmpeg", "FileNotFoundError: [Errno 2] No such file or directory: 'ffmpeg'", True),
        ("tools.ffmpeg", "ImportError: Bad git executable.", False),
    ],
)
def test_a_note_is_blamed_only_for_its_own_message(check, line, blamed):
    s = examples()[check].failing()
    set_log(s, "got prompt", f"!!! Exception during processing !!! {line}")
    assert (judge(s)[check].status != "info") == blamed
