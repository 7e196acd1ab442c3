"""Messages about ComfyUI's own packages and its port."""

from ....core.i18n import N_
from ....logs.patterns import comfyui, text
from ....logs.signature import GENERAL, SYMPTOM, Signature, raised_in
from ...log_marks import CORE_NODES_FOLDER

# What ComfyUI's requirements.txt installs, by the name under which it is imported.
_OWN = r"(?:comfy_aimdo|comfy_kitchen|comfy_angle|comfyui_(?:frontend|workflow|embedded)\w+)"
_REQUIRED = (
    r"(?:torch|torchsde|torchvision|torchaudio|numpy|einops|transformers|tokenizers|sentencepiece|safetensors"
    r"|aiohttp|yarl|yaml|PIL|scipy|tqdm|psutil|alembic|sqlalchemy|filelock|av|requests|simpleeval|blake3|kornia"
    r"|spandrel|pydantic|pydantic_settings)"
)
_CORE_FRAME = (
    r"\nat (?:[^\n]*/)?(?:main\.py|server\.py|(?:comfy|comfy_extras|comfy_api\w*|app)/[^\n]*):<module>"
)
_UPDATE = N_(
    "Install ComfyUI's requirements.txt with the Python that runs ComfyUI. On a portable install that is "
    "python_embeded\\python.exe: a plain pip command installs into another Python."
)
_RIGHT_PYTHON = N_(
    "Before you install anything, make sure that the launcher ran ComfyUI's own Python. After its folder "
    "was moved or renamed, a venv leaves the system's Python in its place: then mend the launcher. If the "
    "Python is right, install ComfyUI's requirements.txt with it. On a portable install that is "
    "python_embeded\\python.exe."
)

SIGNATURES = (
    Signature(
        "requirement-missing",
        "requirements-outdated",
        N_("A package that ComfyUI itself needs is not installed in the Python that ran it."),
        _RIGHT_PYTHON,
        text("No module named '{module}'", module=rf"{_OWN}[\w.]*|{_REQUIRED}")
        + comfyui("comfyui-frontend-package is not installed")
        + text("^ASSETS_STARTUP_FAILED: missing_packages"),
        ("ModuleNotFoundError: No module named 'comfy_aimdo'", "comfyui-frontend-package is not installed."),
        samples=("ASSETS_STARTUP_FAILED: missing_packages",),
        unless=rf"^(?=[\s\S]*custom_nodes)(?![^\n]*{_OWN})",
        optional=True,
    ),
    Signature(
        "requirement-changed",
        "requirements-outdated",
        N_("The installed version of one of ComfyUI's own packages does not fit the code that uses it."),
        N_(
            "Install ComfyUI's requirements.txt with the Python that runs ComfyUI. If a custom node raised "
            "the error, it may need a newer ComfyUI."
        ),
        text(
            "module '{module}' has no attribute",
            "cannot import name '{word}' from '{module}'",
            module=rf"{_OWN}[\w.]*",
        )
        # transformers checks these as it is imported.
        + text(
            "is required for a normal functioning of this module, but found {package}==",
            package="tokenizers|huggingface[-_]hub|safetensors",
        )
        + text("comfyui_workflow_templates{slash}templates' does not exist", slash=r"[\\/]+"),
        ("AttributeError: module 'comfy_kitchen' has no attribute 'apply_rope'",),
        samples=(
            "ImportError: cannot import name 'host_buffer' from 'comfy_aimdo'",
            "tokenizers>=0.22.0 is required for a normal functioning of this module, but found tokenizers==0.21.4.",
            "ValueError: 'site-packages/comfyui_workflow_templates/templates' does not exist",
        ),
        unless="partially initialized|^Found comfy_kitchen|^Failed to import comfy_kitchen",
    ),
    Signature(
        "core-import",
        "requirements-outdated",
        N_("ComfyUI's own code could not import something it needs."),
        _RIGHT_PYTHON,
        text(
            "No module named '{module}'",
            "cannot import name '{word}' from '{module}'",
            "module '{module}' has no attribute",
            "is required for a normal functioning of this module",
            "Could not import module '{word}'",
        ),
        (),
        samples=raised_in(
            "main.py:<module> comfy/sd.py:<module>",
            "ModuleNotFoundError: No module named 'regex'",
            "ImportError: cannot import name 'Qwen2Tokenizer' from 'transformers'",
            "AttributeError: module 'numpy' has no attribute 'dtypes'",
            "ImportError: regex!=2019.12.17 is required for a normal functioning of this module",
            "ModuleNotFoundError: Could not import module 'CLIPTokenizer'.",
        ),
        rank=GENERAL,
        within=rf"{_CORE_FRAME}|^Cannot import [^\n]*comfy_(?:extras|api_nodes)",
        unless=r"[/\\]custom_nodes[/\\]|/comfy_kitchen/"
        r"|(?:named|from|module) '(?:comfy|comfy_api|comfy_extras|comfy_execution|app|utils|folder_paths|execution|nodes)[.']",
        # ComfyUI reports its own comfy_extras files in the words that it uses for a node pack.
        subjects=("module",),
    ),
    Signature(
        "core-node-import",
        "requirements-outdated",
        N_("A file of ComfyUI's own nodes failed to load. It is not a custom node."),
        _UPDATE,
        comfyui(
            "Cannot import {folder}{core_file} module for custom nodes:",
            "Error while calling comfy_entrypoint in {folder}{core_file}: ",
            "Skip {folder}{core_file} module for custom nodes due to the lack of",
            folder=CORE_NODES_FOLDER,
        ),
        ("Cannot import comfy_extras/nodes_example.py module for custom nodes: invalid syntax",),
        samples=(
            "Error while calling comfy_entrypoint in comfy_extras/nodes_example.py: division by zero",
            "Skip comfy_extras/nodes_example.py module for custom nodes due to the lack of NODE_CLASS_MAPPINGS",
        ),
        rank=SYMPTOM,
    ),
    Signature(
        "torch-outdated",
        "requirements-outdated",
        N_("This torch lacks something that ComfyUI needs to start. It is probably too old."),
        N_(
            "Installing requirements.txt does not update torch. Update torch, torchvision and torchaudio "
            "together, from the index for your GPU. If torch is already recent, reinstall it."
        ),
        text(
            "module '{module}' has no attribute",
            "cannot import name '{word}' from '{module}'",
            module=r"torch(?:\.[a-z]\w*)*",
        ),
        (),
        samples=raised_in(
            "main.py:<module> comfy/utils.py:<module>",
            "AttributeError: module 'torch' has no attribute 'uint64'",
            "ImportError: cannot import name 'sdpa_kernel' from 'torch.nn.attention'",
        ),
        within=_CORE_FRAME,
        unless=r"/custom_nodes/|/comfy_kitchen/|partially initialized",
    ),
    Signature(
        "requirements-behind",
        "requirements-outdated",
        N_("ComfyUI reports that some of its packages are missing or older than it expects."),
        _UPDATE,
        comfyui(
            "{installed}{package}{its_version} is lower than the recommended version",
            "is lower than the recommended version",
            "comfyui-workflow-templates is not installed",
            "some {comfy_extras|comfy_api_nodes}/ nodes did not import correctly",
            "^Error importing dependencies:",
            "due to lack dependency pydantic-settings",
            installed="Installed ",
            its_version=" version [^ ]{1,60}",
        ),
        ("Installed comfy-kitchen version 0.2.10 is lower than the recommended version 0.2.28.",),
        samples=(
            "comfyui-workflow-templates is not installed.",
            "WARNING: some comfy_extras/ nodes did not import correctly.",
            "WARNING: some comfy_api_nodes/ nodes did not import correctly.",
            "Error importing dependencies: No module named 'alembic.config'",
            "Unable to parse pyproject.toml due to lack dependency pydantic-settings",
        ),
        weight="warning",
        rank=GENERAL,
    ),
    Signature(
        "port-taken",
        "port-in-use",
        N_("Another program, often an earlier ComfyUI, already listens on this port."),
        N_(
            "Close the other ComfyUI, or end its leftover python process. Or start this one on another "
            "port, for example with --port 8189. A second copy from the same folder also needs its own "
            "--database-url."
        ),
        comfyui("is already in use on address")
        + text(
            "[{Errno|WinError} {code}] error while attempting to bind on address",
            "[{Errno|WinError} 10048]",
            "[Errno {code}] Address already in use",
            "port is already allocated",
            "bind: address already in use",
            code="48|98|10048",
        ),
        (
            "Port 8188 is already in use on address 127.0.0.1.",
            "OSError: [Errno 10048] error while attempting to bind on address ('127.0.0.1', 8188)",
        ),
        samples=(
            "OSError: [WinError 10048] error while attempting to bind on address ('127.0.0.1', 8188)",
            "OSError: [Errno 98] Address already in use",
            "Bind for 0.0.0.0:8188 failed: port is already allocated",
            "listen tcp 0.0.0.0:8188: bind: address already in use",
        ),
    ),
    Signature(
        "port-refused",
        "port-in-use",
        N_("The system does not let ComfyUI listen on this address and port."),
        N_(
            "Windows may have reserved the port, or security software may block it: try another, for "
            "example --port 8288. If you pass an address to --listen, check that it belongs to this "
            "computer."
        ),
        text("error while attempting to bind on address", "could not bind on any address out of"),
        ("OSError: [Errno 10013] error while attempting to bind on address ('127.0.0.1', 8188)",),
        samples=("OSError: could not bind on any address out of [('192.0.2.1', 8188)]",),
        rank=GENERAL,
    ),
    Signature(
        "database-locked",
        "port-in-use",
        N_("Another ComfyUI is already running from this folder."),
        N_("Close the other ComfyUI. To run two on purpose, give each its own --port and --database-url."),
        comfyui("Another ComfyUI process {is already using this database|may already be using it}"),
        ("Database is locked. Another ComfyUI process is already using this database.",),
        samples=("Another ComfyUI process may already be using it.",),
        weight="warning",
    ),
)
