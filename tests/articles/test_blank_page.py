"""The page's files, the packs' scripts and the Managers, on a stand-in install."""

import subprocess

import pytest

from comfy_checks import diagnose
from comfy_checks.evidence.page import PackScripts
from comfy_checks.service.doctor import judge
from tests.standin import make_comfyui

from .installs import free_port, write

PAGE = {
    "index.html": '<script type="module" src="./assets/index-1.js"></script>',
    "assets/index-1.js": "start()",
    "scripts/app.js": "export const app = 1",
}


def add_frontend(install, version="1.48.7"):
    install.add("comfyui-frontend-package", version)
    rows = []
    for name, text in {**PAGE, "assets/empty.css": ""}.items():
        write(install.site / "comfyui_frontend_package/static" / name, text)
        rows.append(f"comfyui_frontend_package/static/{name},,{len(text)}\n")
    write(install.site / f"comfyui_frontend_package-{version}.dist-info/RECORD", "".join(rows))
    return install.site / "comfyui_frontend_package/static"


@pytest.fixture
def install(install):
    make_comfyui(install.root, requirements=["torch", "comfyui-frontend-package"])
    return install


def judged(install, check, flags=""):
    return install.diagnose(flags, quick=False, only=check)[check]


@pytest.mark.proves("frontend.files")
@pytest.mark.parametrize("spoil", ["remove", "empty"])
def test_a_lost_script(install, spoil):
    script = add_frontend(install) / "assets/index-1.js"
    assert judged(install, "frontend.files").status == "pass"
    script.unlink() if spoil == "remove" else script.write_bytes(b"")
    finding = judged(install, "frontend.files")
    assert (finding.status, finding.evidence) == ("fail", ("assets/index-1.js",))
    assert "comfyui-frontend-package==1.48.7" in finding.commands[0]


def test_a_flag_chooses_the_folder(install):
    static = add_frontend(install)
    assert judged(install, "frontend.files", f'--front-end-root "{static}"').status == "pass"
    assert judged(install, "frontend.files", f'--front-end-root "{static.parent}"').evidence == (
        "index.html",
    )
    wanted = "--front-end-version Comfy-Org/ComfyUI_frontend@v1.2.3"
    assert judged(install, "frontend.files", wanted).status == "skip"
    write(
        install.root / "web_custom_versions/Comfy-Org_ComfyUI_frontend/1.2.3/index.html", PAGE["index.html"]
    )
    assert judged(install, "frontend.files", wanted).evidence == ("assets/index-1.js",)


@pytest.mark.proves("frontend.version")
@pytest.mark.parametrize(
    ("version", "expected"),
    [("1.48.7", ["pass", "pass"]), ("1.50.0", ["pass", "info"]), ("1.40.0", ["warn", "skip"])],
)
def test_a_frontend_off_its_pin_is_reported_once(install, version, expected):
    add_frontend(install, version)
    report = install.diagnose(only="blank-page")
    assert [report[check].status for check in ("requirements.installed", "frontend.version")] == expected


def add_pack(install, name, scripts, encoding="utf-8"):
    pack = install.node(name)
    write(pack / "__init__.py", f'open({str(install.root / "ran")!r}, "w")\nWEB_DIRECTORY = "./web"\n')
    for file, text in scripts.items():
        write(pack / "web" / file, text.encode(encoding))


@pytest.mark.proves("frontend.extensions")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_scripts_that_cannot_load(install, encoding):
    add_frontend(install)
    sound = (
        'import { app } from "../../../scripts/app.js";\r\n'
        '// import "../../../scripts/old.js"\r\n/*\r\nimport "../../../scripts/older.js"\r\n*/\r\n'
        'import "./scripts/own.js"\r\napp.registerExtension({\r\n  name: "a.Preview",\r\n})'
    )
    add_pack(install, "a", {"js/main.js": sound}, encoding)
    add_pack(install, "a.disabled", {"js/main.js": sound}, encoding)
    assert judged(install, "frontend.extensions").status == "pass"
    add_pack(install, "a-main", {"js/main.js": sound}, encoding)
    add_pack(install, "b", {"main.js": "import {\n  x,\n} from '../../scripts/gone.js'"}, encoding)
    finding = judged(install, "frontend.extensions")
    assert (finding.status, finding.subjects) == ("info", ("b", "a", "a-main"))
    assert "scripts/gone.js" in finding.evidence[0]
    assert not (install.root / "ran").exists()


@pytest.mark.proves("manager.loads")
@pytest.mark.parametrize(
    ("package", "packs", "flags", "status", "subjects"),
    [
        (False, [], "", "skip", ()),
        (False, [], "--enable-manager", "warn", ("comfyui-manager",)),
        (False, ["ComfyUI-Manager"], "", "pass", ()),
        (False, ["ComfyUI-Manager"], "--enable-manager", "info", ("comfyui-manager",)),
        (
            False,
            ["ComfyUI-Manager", "x-comfyui-manager"],
            "",
            "warn",
            ("ComfyUI-Manager", "x-comfyui-manager"),
        ),
        (True, [], "", "info", ()),
        (True, [], "--enable-manager-legacy-ui", "pass", ()),
        (True, ["ComfyUI-Manager"], "--enable-manager", "info", ("ComfyUI-Manager",)),
    ],
)
def test_which_manager_loads(install, package, packs, flags, status, subjects):
    if package:
        install.add("comfyui-manager", "4.2.2")
    for name in packs:
        install.node(name)
    finding = judged(install, "manager.loads", flags)
    assert (finding.status, finding.subjects) == (status, subjects)


@pytest.mark.proves("manager.security")
@pytest.mark.parametrize(
    ("settings", "flags", "status"),
    [
        (None, "", "pass"),
        ("security_level = Normal", "--listen 127.0.0.1", "pass"),
        ("security_level = weak", "", "pass"),
        ("security_level = middle", "", "warn"),
        ("security_level = strong", "", "info"),
        ("security_level = weak", "--listen", "warn"),
        ("security_level = normal", "--listen 0.0.0.0", "info"),
        ("network_mode = personal_cloud", "--listen", "pass"),
        ("no equals sign", "", "skip"),
    ],
)
def test_the_built_in_managers_level(install, settings, flags, status):
    install.add("comfyui-manager", "4.2.2")
    if settings:
        write(install.root / "user/__manager/config.ini", f"[default]\r\n{settings}\r\n")
    finding = judged(install, "manager.security", f"--enable-manager {flags}")
    assert finding.status == status
    assert "weak" not in finding.fix


@pytest.mark.parametrize(
    ("settings", "listen", "refused"),
    [
        ("", "0.0.0.0", ["nightly", "flagged"]),
        ("network_mode = personal_cloud", "0.0.0.0", ["flagged"]),
        ("network_mode = personal_cloud\nallow_flagged_nodepack_install = True", "0.0.0.0", []),
        ("", "localhost", ["nightly"]),
        ("", "127.0.0.1", []),
    ],
)
def test_what_a_newer_manager_refuses_on_an_open_port(install, settings, listen, refused):
    install.add("comfyui-manager", "4.6")
    write(install.root / "user/__manager/config.ini", f"[default]\n{settings}\n")
    summary = judged(install, "manager.security", f"--enable-manager --listen {listen}").summary
    assert [word for word in ("nothing", "nightly", "flagged") if word in summary] == refused


@pytest.mark.parametrize(("version", "offered"), [("1.48.7", False), ("1.62.3", True)])
def test_the_safe_address_is_offered_where_the_frontend_has_it(install, version, offered):
    add_frontend(install, version)
    s = install.diagnose(quick=False, only="frontend.extensions")._snapshot
    s.scripts = [PackScripts("pack", missing=["scripts/gone.js"])]
    assert ("?safe" in judge(s, ["frontend.extensions"]).findings[0].fix) == offered


def test_the_node_packs_settings_follow_its_age_and_comfyuis(install):
    pack = install.node("comfyui-manager")
    write(install.root / "folder_paths.py", "")
    write(install.root / "user/default/ComfyUI-Manager/config.ini", "[default]\nsecurity_level = strong")
    assert judged(install, "manager.security").status == "info"
    write(pack / "glob/manager_migration.py")
    assert "Update ComfyUI" in judged(install, "manager.security").fix
    write(install.root / "folder_paths.py", "def get_system_user_directory(name): ...")
    assert judged(install, "manager.security", "--listen").status == "pass"


@pytest.mark.proves("server.running")
def test_a_server_that_ends(install):
    add_frontend(install)
    port = free_port()
    with (install.root / "main.py").open("a") as main:
        main.write(
            "import socket\nheld = socket.create_server(('127.0.0.1', args.port))\nprint('open')\ninput()\n"
        )

    def status():
        return diagnose(install.root, args=f"--port {port}", only="server.running")["server.running"].status

    command = [install.environment.python, "-u", "main.py", "--port", str(port)]
    with subprocess.Popen(command, cwd=install.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert any(line.strip() == b"open" for line in server.stdout)
        assert status() == "pass"
        server.communicate(b"\n")
    assert status() == "info"
