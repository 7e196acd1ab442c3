"""Messages of the page, of the browser's console and of the Manager."""

from ...core.i18n import N_
from ...logs.patterns import comfyui, frontend, text
from ...logs.signature import ANY_ERROR, GENERAL, SYMPTOM, Signature
from ..log_advice import PACK_OFFERS

SIGNATURES = (
    Signature(
        "page-disconnected",
        "server-lost",
        N_("The page cannot reach ComfyUI's server. Usually the server has stopped."),
        N_(
            "The reason is in the last lines of ComfyUI's console window, not on the page: read those instead. "
            "If it ended without an error during a run, suspect too little RAM or page file."
        ),
        frontend(
            "^{Reconnecting|重新连接中}{dots}$",
            "Disconnected from backend",
            "已与后端断开连接",
            dots=r"[ .…]*",
        )
        + text(
            "TypeError: {Failed to fetch|Load failed}$",
            "^Failed to fetch$",
            "NetworkError when attempting to fetch resource",
        )
        + text("ERR_CONNECTION_REFUSED", "WebSocket connection to '{word}/ws{}' failed"),
        ("Reconnecting", "重新连接中", "TypeError: Failed to fetch"),
        samples=(
            "Disconnected from backend. Check if the server is running.",
            "已与后端断开连接。",
            "Failed to fetch",
            "TypeError: Load failed",
            "TypeError: NetworkError when attempting to fetch resource.",
            "Failed to load resource: net::ERR_CONNECTION_REFUSED",
            "WebSocket connection to 'ws://127.0.0.1:8188/ws?clientId=1' failed:",
        ),
        rank=SYMPTOM,
        explained_by=(ANY_ERROR,),
    ),
    Signature(
        "run-unfinished",
        "server-lost",
        N_("The log ends during a run, with no error."),
        N_(
            "If ComfyUI is still working, wait. If it has closed, it was ended from outside or crashed: too "
            "little RAM or page file is the usual cause."
        ),
        (),
        (),
        samples=("got prompt\nRequested to load Flux",),
        weight="note",
        unfinished="run",
    ),
    Signature(
        "script-failed",
        "frontend-broken",
        N_(
            "A script failed in the page. Most often it belongs to a node pack and does not fit this frontend."
        ),
        N_(
            "Update the pack whose folder follows /extensions/ in the error, and reload with Ctrl+F5. If the "
            "page also fails with --disable-all-custom-nodes, install ComfyUI's requirements.txt again."
        ),
        text(
            "Failed to fetch dynamically imported module: {}/extensions/{node_pack}/",
            "Error loading extension /extensions/{node_pack}/",
            "Failed to fetch dynamically imported module",
            "Error calling extension '",
            "Extension named '{}' already registered",
            "TypeError: Cannot {read|set} {properties|property} ",
            "^Cannot {read|set} properties of ",
            "TypeError: {} is {not a function|undefined|null}$",
            "can't access property",
            "Uncaught {(in promise)|TypeError|SyntaxError|ReferenceError}",
            "Failed to load module script",
            node_pack="(?!core/)[^/ ]{1,200}",
        )
        + frontend(
            "Loading aborted due to error reloading workflow data", "由于重新加载工作流数据出错，加载被中止"
        ),
        (
            "Loading aborted due to error reloading workflow data",
            "TypeError: Cannot read properties of undefined (reading 'name')",
        ),
        samples=(
            "Error loading extension /extensions/example/a.js TypeError: Failed to fetch dynamically imported module: http://127.0.0.1:8188/extensions/example/a.js",
            "Error calling extension 'example' method 'setup'",
            "Error: Extension named 'example' already registered.",
            "TypeError: Cannot read property 'name' of undefined",
            "Uncaught TypeError: Cannot set properties of null (setting 'value')",
            "TypeError: Cannot set property size of #<Node> which has only a getter",
            "Uncaught (in promise) TypeError: node.redraw is not a function",
            'TypeError: can\'t access property "name", widget is undefined',
            "TypeError: widget is null",
            "Cannot read properties of null (reading 'id')",
            "Cannot set properties of undefined (setting 'link')",
            "Uncaught SyntaxError: Unexpected token '<'",
            "Uncaught ReferenceError: LiteGraph is not defined",
            'Failed to load module script: Expected a JavaScript module script but the server responded with a MIME type of "text/plain".',
            "由于重新加载工作流数据出错，加载被中止",
        ),
        offers=PACK_OFFERS[:1],
        section="extensions",
    ),
    Signature(
        "frontend-version",
        "frontend-broken",
        N_("The frontend is not the version that this ComfyUI expects."),
        N_(
            "Remove any --front-end-version flag, and install ComfyUI's requirements.txt with the Python that runs ComfyUI."
        ),
        frontend(
            "Frontend version {word} {is outdated. Backend requires|may not be compatible with backend}",
            "前端版本 {word} {已过时|可能与后端版本}",
        )
        + comfyui("Failed to initialize frontend:"),
        ("Frontend version 1.27.10 is outdated. Backend requires version 1.48.7 or higher.",),
        samples=(
            "Frontend version 1.48.7 may not be compatible with backend version 0.3.64.",
            "前端版本 1.27.10 已过时。",
            "前端版本 1.48.7 可能与后端版本 0.3.64 不相容。",
            "Failed to initialize frontend: Version 9.9.9 not found in releases",
        ),
        weight="warning",
        section="version",
    ),
    Signature(
        "settings-damaged",
        "settings",
        N_("ComfyUI cannot read its settings file, so the page starts with the default settings."),
        N_(
            "Close ComfyUI and its page, and keep a copy of the file that the message names: the page saves "
            "the defaults over it. If it already has, only a backup has the old settings."
        ),
        comfyui("The user settings file is corrupted"),
        ("The user settings file is corrupted: user/default/comfy.settings.json",),
        weight="warning",
    ),
    Signature(
        "manager-refused",
        "manager-unavailable",
        N_("The Manager's security level forbids this action."),
        N_(
            "The Manager allows less while other computers can reach ComfyUI, so start it once without --listen. "
            "Or install the pack by hand. A weaker level lets anyone who reaches the page run code."
        ),
        text(
            "not allowed {with this security level|in this security_level}",
            "To use this {action|feature}, {}security_level",
        ),
        ("This action is not allowed with this security level configuration.",),
        samples=(
            "ERROR: This installation is not allowed in this security_level.",
            "ERROR: To use this action, a security_level of `middle or below` is required.",
            "ERROR: To use this feature, you must set the security_level to 'normal-' or lower.",
        ),
        section="security",
    ),
    Signature(
        "manager-flagged",
        "manager-unavailable",
        N_("The Manager refused a version of a node pack that the Registry has flagged."),
        N_(
            "Choose a version that is not flagged. If you trust this one, start ComfyUI once without --listen, "
            "or add the pack's id to nodepack-whitelist.list beside the Manager's config.ini. Changing the "
            "security level does not help."
        ),
        text(
            "Installation of this flagged CNR version is blocked",
            "not allowed by the current security configuration. See the terminal",
        ),
        ("Installation of this flagged CNR version is blocked.",),
        samples=(
            "This action is not allowed by the current security configuration. See the terminal for details.",
        ),
        section="security",
    ),
    Signature(
        "manager-absent",
        "manager-unavailable",
        N_("ComfyUI's built-in Manager is not installed, or has turned off the Manager in custom_nodes."),
        N_(
            "Use one Manager. The built-in one needs --enable-manager and the packages in "
            "manager_requirements.txt. The one in custom_nodes loads only without that flag."
        ),
        comfyui("To use the `--enable-manager` feature", "Blocked by policy: {manager}", manager=".*manager"),
        (
            "To use the `--enable-manager` feature, the `comfyui-manager` package must be installed first.",
            "Blocked by policy: custom_nodes/ComfyUI-Manager",
        ),
        weight="warning",
        rank=GENERAL,
    ),
    Signature(
        "manager-offline",
        "manager-unavailable",
        N_("The Manager could not refresh its lists, and uses the ones that it has."),
        N_("This does not affect a run. It matters only when you install or update with the Manager."),
        text("Cannot connect to comfyregistry", "Due to a network error, switching to local mode"),
        ("Cannot connect to comfyregistry.",),
        samples=("[ComfyUI-Manager] Due to a network error, switching to local mode.",),
        weight="note",
        section="downloads#download-failed",
    ),
)
