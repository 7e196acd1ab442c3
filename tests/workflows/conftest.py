"""A stand-in install, and a loopback server that answers for it as ComfyUI does."""

import http.server
import json
import threading
from urllib.parse import parse_qs, urlsplit

import pytest

from comfy_checks import diagnose
from tests.articles.installs import Install, write

from .building import FILES, object_info

KEYS = ("checkpoints", "loras", "vae", "diffusion_models", "text_encoders", "controlnet")


class Served(Install):
    def __init__(self, root):
        super().__init__(root)
        lines = (
            f'folder_names_and_paths["{key}"] = ([os.path.join(models_dir, "{key}")], endings)'
            for key in KEYS
        )
        write(root / "folder_paths.py", "\n".join(lines))
        self.more_nodes, self.scripts, self.console, self.argv, self.asked = {}, {}, "", [], []
        self.system = {}
        self.model("checkpoints/base.safetensors", "checkpoint")

    def model(self, name, kind=None):
        return write(self.root / "models" / name, FILES[kind])

    def listed(self, key):
        folder = self.root / "models" / key
        return [str(path.relative_to(folder)) for path in folder.rglob("*.safetensors")]

    def answer(self, path, query):
        if path == "/view":
            folder, name = query.get("subfolder", [""])[0], query.get("filename", [""])[0]
            if ".." in name or not name:
                return 400
            if folder.startswith(("..", "/")):
                return 403
            return "picture" * 1000 if (self.root / "input" / folder / name).exists() else None
        folders = {key: [str(self.root / "models" / key)] for key in KEYS}
        return {
            "/object_info": {**object_info(self.listed), **self.more_nodes},
            "/internal/folder_paths": {**folders, "custom_nodes": [str(self.root / "custom_nodes")]},
            "/internal/logs/raw": {"entries": [{"m": self.console}]},
            "/system_stats": {"system": {"comfyui_version": "0.3.64", "argv": self.argv, **self.system}},
            "/extensions": list(self.scripts),
            **self.scripts,
        }.get(path)

    def file(self, workflow):
        return write(self.root.parent / "my workflow.json", json.dumps(workflow))

    def examine(self, workflow, **options):
        options = {"only": "workflows", "quick": True, **options}
        return diagnose(self.root, workflow=self.file(workflow), server=self.url, **options)


@pytest.fixture
def served(tmp_path):
    install = Served(tmp_path / "my ComfyUI")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            install.asked.append(self.path)
            answer = install.answer(urlsplit(self.path).path, parse_qs(urlsplit(self.path).query))
            self.send_response(404 if answer is None else answer if isinstance(answer, int) else 200)
            self.end_headers()
            self.wfile.write((answer if isinstance(answer, str) else json.dumps(answer)).encode())

        def log_message(self, *args):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        install.url = f"http://127.0.0.1:{server.server_port}"
        yield install
        server.shutdown()
