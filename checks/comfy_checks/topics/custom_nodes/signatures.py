"""Messages about custom nodes that did not load."""

from ...core.i18n import N_
from ...logs.patterns import comfyui, text
from ...logs.signature import GENERAL, SYMPTOM, Signature, raised_in
from ..log_advice import PACK_OFFERS, raised_in_pack, run_error_says
from ..log_marks import CORE_NODES_FOLDER

# ComfyUI failed as it started, before any custom node was involved.
_NO_NODE = r"^(?![\s\S]*custom_nodes)[\s\S]*\nat (?:[^\n]*/)?main\.py:<module>"
_INSTALL = N_(
    "Install the node's requirements.txt with the Python that runs ComfyUI, after checking that it "
    "would not replace torch. If the module is still missing, the pack's page says where to get it: a "
    "package of the same name may be another project."
)
_NEEDS_PACKAGE = N_("A node says that a package which it needs is missing or did not load.")
_NOT_LOADED = N_("A custom node failed to load.")

SIGNATURES = (
    Signature(
        "node-missing-module",
        "custom-node-import",
        N_("A module is missing from ComfyUI's Python, most likely one that a custom node needs."),
        _INSTALL,
        text("No module named '{module}'"),
        ("ModuleNotFoundError: No module named 'cv2'",),
        rank=SYMPTOM,
        optional=True,
        unless=rf"named 'comfy(?:_api|_extras|_execution)?[.']|{_NO_NODE}",
        separate_by="node_pack",
        section="requirements",
    ),
    Signature(
        "node-comfyui-version",
        "pack-version-skew",
        N_("A custom node was written for another version of ComfyUI."),
        N_(
            "Update that node pack, with the Manager or with git pull in its folder, and then ComfyUI if that "
            "does not help. Do not install a package called comfy: that module is part of ComfyUI."
        ),
        text(
            "No module named '{module}'",
            "cannot import name '{word}' from '{module}'",
            "module '{module}' has no attribute",
            module=r"(?:comfy|comfy_api|comfy_extras|comfy_execution|nodes|folder_paths|execution)(?:\.[\w.]+)?",
        ),
        ("Cannot import custom_nodes/example module for custom nodes: No module named 'comfy_api.latest'",),
        samples=raised_in(
            "nodes.py:load_custom_node custom_nodes/example/__init__.py:<module>",
            "ImportError: cannot import name 'apply_rope1' from 'comfy.ldm.flux.math'",
            "AttributeError: module 'comfy.sample' has no attribute 'prepare_mask'",
        ),
        rank=GENERAL,
        # In a run, the custom node must be the last frame: many only wrap ComfyUI's own code.
        unless=rf"^(?![\s\S]*/custom_nodes/[^\n]*:<module>)[\s\S]*\ncaller comfyui|{_NO_NODE}",
        offers=PACK_OFFERS[:1],
        separate_by="node_pack",
    ),
    Signature(
        "node-dependency",
        "custom-node-import",
        N_("Some code, most likely a custom node's, does not fit the installed version of a package."),
        N_(
            "Update the node first. Two nodes may need different versions of one package, so changing the "
            "package can break the other."
        ),
        text("cannot import name '{word}' from '{module}'"),
        ("ImportError: cannot import name 'cached_download' from 'huggingface_hub'",),
        rank=SYMPTOM,
        optional=True,
        unless=_NO_NODE,
        separate_by="node_pack",
        section="conflicts",
    ),
    Signature(
        "node-needs-package",
        "custom-node-import",
        _NEEDS_PACKAGE,
        _INSTALL,
        text("is not installed", "please install", "pip install", "failed to import"),
        (),
        samples=raised_in(
            "execution.py:execute custom_nodes/example/nodes.py:run",
            "RuntimeError: example is not installed. Please install it with pip install example",
            "RuntimeError: the example package failed to import",
        ),
        rank=SYMPTOM,
        optional=True,
        within=r"\nended run",
        separate_by="node_pack",
        section="requirements",
    ),
    Signature(
        "node-lacks-package",
        "custom-node-import",
        _NEEDS_PACKAGE,
        _INSTALL,
        (),
        (),
        samples=raised_in_pack(
            "ImportError: This node needs example", "RuntimeError: The example library is not available"
        ),
        rank=SYMPTOM,
        structural=True,
        within=r"\nraised (?:Import|[\w.]*(?:Module|Package)NotFound)Error\nended run|"
        + run_error_says(
            r"\b(?:library|packages?|dependenc\w+)\b(?![\\/])",
            r"not (?:available|found|installed)|missing|required",
        ),
        separate_by="node_pack",
        section="requirements",
    ),
    Signature(
        "node-import-caught",
        "custom-node-import",
        N_("A node pack could not import a module, and loaded without it."),
        N_(
            "This matters only if some of the pack's nodes are missing or fail. Then install what the pack's "
            "page asks for, with the Python that runs ComfyUI. A module's name is not always its package's name."
        ),
        text("No module named '{module}'", "cannot import name '{word}' from '{module}'"),
        (),
        samples=tuple(
            f"Checkpoint files will always be loaded safely.\n{printed}"
            for printed in raised_in(
                "custom_nodes/example/__init__.py:<module>",
                "ModuleNotFoundError: No module named 'cv2'",
                "ImportError: cannot import name 'Model' from 'example'",
            )
        ),
        weight="warning",
        rank=GENERAL,
        # The traceback begins in the pack, so the pack caught the error.
        within=r"^[^\n]*\nat [^\n]*custom_nodes/[\s\S]*\nin start, banner",
        separate_by="node_pack",
        section="requirements",
    ),
    Signature(
        "node-import-cut",
        "custom-node-import",
        _NOT_LOADED,
        N_(
            "The last line of the traceback gives the reason. Update that node, or turn it off if you do not use it."
        ),
        (),
        (),
        samples=raised_in("custom_nodes/example/__init__.py:<module>", "KeyError: 'size'"),
        rank=SYMPTOM,
        structural=True,
        # In a whole start, ComfyUI itself says which packs failed.
        within=r"[ /]custom_nodes/[^\n]*/__init__\.py:<module>\n[\s\S]*\nin start\n",
        unless=r"\nended run",
        separate_by="node_pack",
    ),
    Signature(
        "node-import",
        "custom-node-import",
        _NOT_LOADED,
        N_(
            "The last line of the traceback gives the reason. Update that node, or turn it off if you do not use it."
        ),
        comfyui(
            "Cannot import {node_pack} module for custom nodes:",
            "Skip {node_pack} module for custom nodes due to the lack of",
        )
        + text(
            "No such file or directory: '{}custom_nodes{slash}{node_pack}{slash}__init__.py'",
            "{Error loading|Failed to load} {}custom_nodes{slash}{node_pack}{slash}{}.py",
            "(IMPORT FAILED) {word}",
            slash=r"[\\/]+",
            node_pack=r"[^\\/]{1,200}",
        ),
        (
            "Cannot import custom_nodes/example module for custom nodes: invalid syntax",
            "0.0 seconds (IMPORT FAILED): custom_nodes/example",
        ),
        samples=(
            "Skip custom_nodes/example module for custom nodes due to the lack of NODE_CLASS_MAPPINGS",
            "FileNotFoundError: [Errno 2] No such file or directory: 'ComfyUI/custom_nodes/example/__init__.py'",
            "(IMPORT FAILED) Example Nodes",
            "Error loading ComfyUI/custom_nodes/example/nodes.py: invalid syntax",
            "Failed to load ComfyUI/custom_nodes/example/nodes.py: invalid syntax",
        ),
        rank=SYMPTOM,
        unless=rf"^(?:Cannot import|Skip) {CORE_NODES_FOLDER}",
        explained_by=(
            "host-compiler",
            "python-headers",
            "ptxas-missing",
            "gpu-arch-unsupported",
            "numpy-warning",
        ),
        separate_by="node_pack",
        import_fallback=True,
        offers=PACK_OFFERS[:1],
    ),
)
