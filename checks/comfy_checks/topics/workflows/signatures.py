"""Messages about a workflow that ComfyUI cannot take."""

from ...core.i18n import N_
from ...logs.patterns import comfyui, frontend, text
from ...logs.signature import EVERY_LINE, GENERAL, SPECIFIC, SYMPTOM, Signature, raised_in
from ..log_advice import ABSENT, CORE_NODE, WORKFLOW_OFFER, WRONG_ARGUMENTS, raised_in_pack, run_error_says

_REJECTED = N_("ComfyUI rejected the workflow before it ran.")
_NO_INPUT_FILE = N_("A picture or video that the workflow loads is absent, or cannot be read.")
_UPLOAD = N_("Upload the file again in its node.")
_MEDIA = r"\.(?:png|jpe?g|webp|gif|mp4|mov|mkv|webm|avi|wav|mp3|flac)\b|\b(?:image|video|audio) (?:file|path)|\bdirectory '"
_ADD_AGAIN = N_(
    "Refresh the page, delete the node and add it again. If the error stays, update its node pack."
)

SIGNATURES = (
    Signature(
        "node-not-found",
        "missing-node",
        N_("The workflow uses a node that this ComfyUI has not loaded."),
        N_(
            "Install its node pack with the Manager, and restart ComfyUI. If the pack is there already, "
            "ComfyUI's console shows why it failed to load. If it is one of ComfyUI's own nodes, update ComfyUI."
        ),
        # The message names a node by its title. Its type follows in the details, if they were pasted.
        comfyui(
            "Node '{}' not found. The custom node may not be installed{details}{node}",
            details=""".{0,400}?class_type["']: ["']""",
            node="""[^"']{1,120}""",
        )
        + comfyui(
            "Cannot execute because node {node} does not exist",
            "Node '{node}' not found. The custom node may not be installed",
            "^Node '{node}' not found.$",
            "a node is missing the class_type property",
            "has no class_type. The workflow may be corrupted",
        )
        + frontend(
            "When loading the graph, the following node types were not found",
            "^{Some Nodes Are Missing|Missing Node Packs|This workflow has missing nodes}",
            "Some nodes are missing and need to be installed",
            "Install missing packs to use this workflow",
            "Workflow contains unsupported nodes",
            "This workflow uses custom nodes you haven't installed yet",
            "^Missing node: {node}",
            "{该工作流含有缺失节点|缺失节点包|部分节点缺失，需要安装|请安装缺失的包以使用此工作流|工作流包含不支持的节点}",
            "{该工作流包含您未安装的自定义节点|此工作流使用了未安装的自定义节点}",
        )
        + text(
            "Missing Node Types{end}",
            "{quote} node is not installed",
            "{未找到以下节点类型|找不到以下节点类型}",
            end="$|:",
            quote="[\"']",
        ),
        (
            "Cannot execute because node ExampleNode does not exist.",
            "Install missing packs to use this workflow.",
            "请安装缺失的包以使用此工作流。",
        ),
        samples=(
            "Node 'Example' not found. The custom node may not be installed.",
            "\"Node 'Title' not found. The custom node may not be installed.\", 'extra_info': {'class_type': 'Example'}",
            "Node 'Example' not found.",
            "Cannot execute because a node is missing the class_type property.",
            "Node 'Title' has no class_type. The workflow may be corrupted or a custom node is missing.",
            "Missing Node Types\nWhen loading the graph, the following node types were not found:",
            "Some Nodes Are Missing",
            "Exception: 'Example' node is not installed.",
            "Missing Node Packs\nSome nodes are missing and need to be installed\nMissing node: Example",
            "This workflow has missing nodes\nThis workflow uses custom nodes you haven't installed yet.",
            "Workflow contains unsupported nodes (highlighted red).",
            "该工作流含有缺失节点\n该工作流包含您未安装的自定义节点",
            "缺失节点包\n部分节点缺失，需要安装\n此工作流使用了未安装的自定义节点。",
            "工作流包含不支持的节点（红色突出显示）。",
            "加载工作流时，未找到以下节点类型\n找不到以下节点类型",
        ),
        rank=GENERAL,
        separate_by="node_pack",
        instead=(
            (r"\ncustom_nodes off|\nflags [^\n]*--disable-all-custom-nodes", "node-packs-off"),
            (
                r"\nflags [^\n]*--(?:disable-(?:api|partner)-nodes|offline|disabled-nodes-config)",
                "node-hidden",
            ),
        ),
        offers=(WORKFLOW_OFFER,),
    ),
    Signature(
        "node-packs-off",
        "missing-node",
        N_(
            "The workflow uses a node that is not loaded, and this ComfyUI was started without its node packs."
        ),
        N_(
            "Remove --disable-all-custom-nodes from the launch flags, or name the pack's folder after "
            "--whitelist-custom-nodes, and restart ComfyUI. Install the pack only if the node is still missing."
        ),
        (),
        (),
        samples=(
            "Skipping loading of custom nodes\nNode 'Example' not found.",
            "$ python main.py --disable-all-custom-nodes\nNode 'Example' not found.",
        ),
        offers=(WORKFLOW_OFFER,),
    ),
    Signature(
        "node-hidden",
        "missing-node",
        N_("The workflow uses a node that is not loaded, and a launch flag hides some of ComfyUI's nodes."),
        N_(
            "If the node calls an online service, remove --disable-api-nodes, --disable-partner-nodes or "
            "--offline and restart ComfyUI. With --disabled-nodes-config, look for the node in that file. "
            "Otherwise install its node pack with the Manager, or update ComfyUI."
        ),
        (),
        (),
        samples=tuple(
            f"- **Arguments:** main.py --{flag}\nNode 'Example' not found."
            for flag in (
                "disable-api-nodes",
                "disable-partner-nodes",
                "offline",
                "disabled-nodes-config a.yaml",
            )
        ),
        offers=(WORKFLOW_OFFER,),
    ),
    Signature(
        "input-invalid",
        "workflow-invalid",
        _REJECTED,
        N_(
            "Correct each input that is listed: connect it, choose a value that is offered, or upload the file. "
            "If a node's values are shifted after an update, delete the node and add it again."
        ),
        comfyui(
            "Required input is missing",
            "Return type mismatch between linked nodes",
            "Value not in list",
            "Value {word} {smaller than min|bigger than max} of",
            "Failed to convert an input value to a",
            "Custom validation failed for node",
            "Exception when validating {inner |}node",
            "Bad linked input, must be",
            "Dependency cycle detected",
            "Prompt has no outputs",
            "Invalid image file:",
        )
        + frontend(
            "is missing a required {input:|media file}",
            "Required input slots have no connection feeding them",
            "Connected nodes are using incompatible input and output types",
            "A required media input has no file selected",
            "No link found in parent graph for id",
            "{缺少必需的输入|必需的输入插槽没有连接|已连接的节点输入输出类型不兼容|缺少所需的媒体文件|所需的媒体输入未选择文件|输入值类型错误}",
        ),
        (
            "Required input is missing: vae",
            "Custom validation failed for node: image - Invalid image file: example.png",
            "KSampler 缺少必需的输入：model",
        ),
        samples=(
            "Return type mismatch between linked nodes: vae, received_type(CLIP) mismatch input_type(VAE)",
            "Value not in list: scheduler: 'example' not in ['simple']",
            "Value 0 smaller than min of 1: steps\nValue 99.0 bigger than max of 8.0: scale_by",
            "Failed to convert an input value to a INT value: steps, euler",
            "Exception when validating inner node: tuple index out of range",
            "Exception when validating node: 'example'",
            "Bad linked input, must be a length-2 list of [node_id, slot_index]: model",
            "Dependency cycle detected: 1 -> 2 -> 1",
            "Prompt has no outputs",
            "Required input slots have no connection feeding them.\nKSampler is missing a required input: model",
            "A required media input has no file selected.\nLoad Image is missing a required media file.",
            "Connected nodes are using incompatible input and output types.",
            "No link found in parent graph for id [1:2] slot [0] model",
            "必需的输入插槽没有连接。\n已连接的节点输入输出类型不兼容。\n输入值类型错误。",
            "所需的媒体输入未选择文件。\n加载图像 缺少所需的媒体文件。",
        ),
        rank=GENERAL,
        items=EVERY_LINE,
        subjects=("nodes",),
    ),
    Signature(
        "prompt-rejected",
        "workflow-invalid",
        _REJECTED,
        N_("This text does not give the reason. Run it again: the page marks the nodes at fault in red."),
        comfyui("Failed to validate prompt for output", "Prompt outputs failed validation")
        + text("/prompt 400 (Bad Request)"),
        ("Prompt outputs failed validation",),
        samples=(
            "Failed to validate prompt for output 9:",
            "POST http://127.0.0.1:8188/api/prompt 400 (Bad Request)",
        ),
        rank=SYMPTOM,
        offers=(WORKFLOW_OFFER,),
    ),
    Signature(
        "input-unconnected",
        "workflow-invalid",
        N_("A node needs an input that is not connected."),
        N_("Connect the input that the message names."),
        comfyui("This Controlnet needs a VAE but none was provided"),
        ("This Controlnet needs a VAE but none was provided",),
    ),
    Signature(
        "input-file-unreadable",
        "workflow-invalid",
        _NO_INPUT_FILE,
        _UPLOAD,
        text(
            "No such file or directory: {}{slash}input{slash}",
            "No such file or directory: {} [{input|output|temp}]",
            "cannot identify image file",
            "image file is truncated",
            slash=r"[\\/]+",
        ),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'ComfyUI/input/example.png'",),
        samples=(
            "OSError: image file is truncated",
            "PIL.UnidentifiedImageError: cannot identify image file 'example.png'",
            *(
                f"FileNotFoundError: No such file or directory: 'example.png [{folder}]'"
                for folder in ("input", "output", "temp")
            ),
        ),
        rank=GENERAL,
        unless=r"\nin import|:INPUT_TYPES",
    ),
    Signature(
        "input-folder-missing",
        "workflow-invalid",
        N_("A folder that nodes take their files from is not there, so those nodes are missing."),
        N_(
            "The message names it, and it is usually ComfyUI's input folder. Create it, or connect the drive "
            "that it is on, or correct --input-directory. Then restart ComfyUI."
        ),
        text("{No such file or directory|File exists}: '", "[WinError {code}]", code="3|183"),
        (),
        samples=(
            *raised_in(
                "server.py:node_info custom_nodes/example/nodes.py:INPUT_TYPES",
                "FileNotFoundError: [Errno 2] No such file or directory: 'ComfyUI/input'",
                "FileNotFoundError: [WinError 3] 系统找不到指定的路径。: 'E:\\\\pictures'",
            ),
            "Error while calling comfy_entrypoint in comfy_extras/nodes_audio.py: [Errno 17] File exists: 'input'",
        ),
        weight="warning",
        within=r":(?:INPUT_TYPES|define_schema)\n|^Error while calling comfy_entrypoint",
        # A file, or a folder that only one pack or its models use, is that pack's affair.
        unless=r"^[^\n]*: '[^\n]*(?:custom_nodes|[\\/]models[\\/]|\.\w{2,11}'\n)"
        r"|^[^\n]*[\\/]input[\\/][\s\S]*\ncaller pack",
        subjects=(),
    ),
    Signature(
        "input-file-absent",
        "workflow-invalid",
        _NO_INPUT_FILE,
        _UPLOAD,
        (),
        (),
        samples=raised_in_pack(
            "ValueError: D:/clips/example.mp4 could not be loaded with cv.",
            "FileNotFoundError: Directory 'D:/frames' cannot be found.",
            "ValueError: The audio file does not exist",
        ),
        rank=GENERAL,
        structural=True,
        within=run_error_says(
            _MEDIA, rf"{ABSENT}|not be (?:loaded|opened)|not a valid|No files in|Invalid data found"
        ),
        # A pack's own files, and files that it writes, are no input.
        unless=r"^[^\n]*(?:custom_nodes|[\\/](?:temp|tmp|output)[\\/])|:save\w*\n",
    ),
    Signature(
        "input-refused",
        "workflow-invalid",
        N_("A node refused one of its inputs."),
        N_("The message says what the node expects. Correct that input, or the node that feeds it."),
        (),
        (),
        samples=raised_in_pack(
            "Exception: A mask must be provided.",
            "AssertionError: Interpolation requires at least 2 frames",
            "ValueError: The width must be divisible by 16",
            "Exception: No face detected.",
        ),
        rank=SYMPTOM,
        structural=True,
        within=run_error_says(
            r"must be (?:provided|connected|divisible|a multiple|between|at least)|(?:requires?|needs?) at least"
            r"|please (?:connect|provide|select|enter)|(?:cannot|must not) be empty|\bno faces? (?:\w+ )?(?:detected|found)"
            r"|\b(?:model|image|mask|input|key) is required|not present in the pipeline|face not (?:detected|found)"
        ),
        unless=r"\nlast frame library|^[^\n]*(?:version|install|memory|VRAM|GPU)",
    ),
    Signature(
        "input-wrong-kind",
        "workflow-invalid",
        N_("One of ComfyUI's own nodes was given an input that is empty or of the wrong kind."),
        N_(
            "Look at the nodes that feed it. One of them may be bypassed, or may belong to a pack with types of its own."
        ),
        (),
        (),
        samples=raised_in(
            "execution.py:execute execution.py:process_inputs ComfyUI/nodes.py:decode", "KeyError: 'samples'"
        ),
        rank=GENERAL,
        structural=True,
        # The node's own function is the last frame, so it failed as it looked at its inputs.
        # The old dialog does not give the exception's type.
        within=r"(?:execution\.py:\w+|:EXECUTE_NORMALIZED\w*)\nat [^\n]*(?:/nodes|/comfy_extras/\w+)\.py:\w+\nnode [^\n]*\n[^\n]*"
        r"\nraised (?:(?:Type|Key|Attribute)Error)?\nended run\nlast frame comfyui"
        r"|\nnode (?:(?:Save|Preview)Image|ImageScale\w*|ImageToMask|ImageBatch|ImageCompositeMasked)\n"
        r"[\s\S]*\nraised (?:(?:Type|Key|Attribute|Value)Error)?\nended run\n.*\ncaller (?:executor|unknown)"
        r"|^[^\n]*(?:'NoneType' object|'samples')[\s\S]*\nnode VAE(?:De|En)code\w*\n"
        r"[\s\S]*\nended run\n.*\ncaller (?:executor|unknown)",
        # A loader or a sampler does its work further down, so the traceback was only cut here.
        unless=r":(?:load_(?!image)\w+|sample)\nnode |^[^\n]*(?:Errno|WinError|memory)",
    ),
    Signature(
        "node-inputs-changed",
        "workflow-invalid",
        N_("The workflow was saved with another version of this node, which had other inputs."),
        _ADD_AGAIN,
        WRONG_ARGUMENTS,
        (),
        samples=raised_in(
            "execution.py:execute execution.py:process_inputs",
            "TypeError: Example.run() got an unexpected keyword argument 'mode'",
            "TypeError: Example.run() missing 1 required positional argument: 'mode'",
            "TypeError: Example.run() missing 1 required keyword-only argument: 'mode'",
        ),
        # The executor itself called the node's function, with the workflow's inputs as its arguments.
        within=r"(?:execution\.py:(?:process_inputs|map_node_over_list)|_io\.py:EXECUTE_NORMALIZED\w*)\nnode "
        r"|^[^\n]*?\b(\w+)\.\w+\(\) [\s\S]*\nnode \1\n",
        # A pack's node that calls one of ComfyUI's has its own inputs right.
        unless=r"\ncaller (?:pack|comfyui)|^[^\n]*(?:forward\w*|__init__)\(\)"
        rf"|^[^\n]*?\b({CORE_NODE})\.\w+\(\) [\s\S]*\nnode (?!\1\n|\n)",
    ),
    Signature(
        "node-inputs-differ",
        "workflow-invalid",
        N_("Most likely a node lacks an input, or the workflow was saved with another version of the node."),
        _ADD_AGAIN,
        WRONG_ARGUMENTS,
        (),
        samples=(
            "Example.run() got an unexpected keyword argument 'mode'",
            "Example.run() missing 1 required positional argument: 'mode'",
            "Example.run() missing 1 required keyword-only argument: 'mode'",
        ),
        rank=SYMPTOM,
        # The page shows this message alone, and it names the class of a node.
        within=r"^[^\n]*\w\.\w+\(\) [^\n]*\nin start$",
        unless=r"__init__\(\)",
    ),
    Signature(
        "picture-transparent",
        "workflow-invalid",
        N_("A picture with a transparency channel went to a model that takes only red, green and blue."),
        N_("Put a Split Image with Alpha node before it. Nodes that remove a background give such pictures."),
        text("to have 3 channels, but got 4 channels instead"),
        ("RuntimeError: expected input[1, 4, 1024, 1024] to have 3 channels, but got 4 channels instead",),
        rank=SPECIFIC,
    ),
    Signature(
        "model-type-unknown",
        "comfyui-outdated",
        N_("The workflow chooses a model type that this ComfyUI does not have."),
        N_("Update ComfyUI together with its requirements, then restart it and refresh the page."),
        comfyui("Value not in list{input}", input=": type: '"),
        (),
        samples=(
            "Failed to validate prompt for output 9:\n* CLIPLoader 1:\n- Value not in list: type: 'next' not in []",
        ),
        rank=SPECIFIC,
        within=r"\nnode (?:Dual)?CLIPLoader",
        items=EVERY_LINE,
        subjects=("nodes",),
    ),
    Signature(
        "needs-newer-comfyui",
        "comfyui-outdated",
        N_("The workflow or a node pack asks for a newer ComfyUI."),
        N_("Update ComfyUI together with its requirements, then restart it and refresh the page."),
        frontend(
            "{Some nodes require|This workflow was created with} a newer version of ComfyUI",
            "{某些节点需要更高版本的|这个工作流由新版} ComfyUI",
        )
        + text("{please|need to} {update|upgrade} {|your }ComfyUI{end}", end=r"(?![\w-]| ?Manager| ?front)"),
        (
            "This workflow was created with a newer version of ComfyUI.",
            "这个工作流由新版 ComfyUI 创建，部分节点可能无法正常运行。",
        ),
        samples=(
            "Some nodes require a newer version of ComfyUI.",
            "某些节点需要更高版本的 ComfyUI。",
            *(
                f"RuntimeError: {asks} {what} ComfyUI."
                for asks in ("Please", "You need to")
                for what in ("update", "upgrade", "update your", "upgrade your")
            ),
        ),
        weight="warning",
    ),
)
