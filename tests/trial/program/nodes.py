import importlib.util
import sys
import traceback
from pathlib import Path

import folder_paths


def scale(image):
    return image


def save(images=None, **inputs):
    folder_paths.output.mkdir(exist_ok=True)
    (folder_paths.output / "picture.txt").write_text(str(images))


NODE_CLASS_MAPPINGS = {
    "EmptyImage": lambda **inputs: "image",
    "ImageScale": lambda image, **inputs: scale(image),
    "SaveImage": save,
    "PaidImage": lambda **inputs: (folder_paths.base / "paid.txt").touch(),
}
MODULES = {"PaidImage": "comfy_api_nodes.nodes_paid"}


def run_file(path):
    spec = importlib.util.spec_from_file_location(str(path).replace(".", "_x_"), str(path))
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    spec.loader.exec_module(module)
    return module


async def load_custom_node(module_path, ignore=(), module_parent="custom_nodes"):
    path = Path(module_path)
    try:
        added = run_file(path if path.is_file() else path / "__init__.py").NODE_CLASS_MAPPINGS
    except Exception as error:
        print(traceback.format_exc())
        print(f"Cannot import {module_path} module for custom nodes: {error}")
        return False
    NODE_CLASS_MAPPINGS.update(added)
    MODULES.update(dict.fromkeys(added, f"{module_parent}.{path.name.removesuffix('.py')}"))
    return True
