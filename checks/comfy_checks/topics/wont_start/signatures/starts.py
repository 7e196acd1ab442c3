"""Messages about the launcher, the database, and a start that never finishes."""

from ....core.i18n import N_
from ....logs.patterns import comfyui, text
from ....logs.signature import ANY_ERROR, GENERAL, SPECIFIC, SYMPTOM, Signature, raised_in
from ...log_advice import TRIAL_OFFER

_NO_SERVER = N_("The log ends before the server is up, with no error.")
_TRY_WITHOUT_PACKS = N_(
    "Start once with --disable-all-custom-nodes. If ComfyUI then comes up, a node pack hangs or quits "
    "while it loads, often the one that printed last."
)

SIGNATURES = (
    Signature(
        "start-stalled",
        "start-incomplete",
        _NO_SERVER,
        _TRY_WITHOUT_PACKS,
        (),
        (),
        samples=("Checkpoint files will always be loaded safely.\n[Prompt Server] web root: static",),
        weight="warning",
        unfinished="waiting",
        offers=(TRIAL_OFFER,),
    ),
    Signature(
        "start-cut-short",
        "start-incomplete",
        _NO_SERVER,
        N_("If there was more, use the whole log. If ComfyUI really stops here, a trial start shows why."),
        (),
        (),
        samples=("$ python main.py\nCheckpoint files will always be loaded safely.",),
        weight="note",
        unfinished="start",
        offers=(TRIAL_OFFER,),
    ),
    Signature(
        "start-ended",
        "start-incomplete",
        N_("ComfyUI ended before the server was up, and printed no error."),
        N_(
            "If it got as far as the node packs, start once with --disable-all-custom-nodes. If it ended before "
            "it named the device, suspect a driver that is too old for this torch."
        ),
        text(
            "^PS {folder}>$",
            "Python process exited with code {code}",
            "Timed out waiting for server to start",
            folder=r"\w:[^>]*",
            code=r"[012]\b",
        ),
        ("Python process exited with code 1 and signal null",),
        samples=(
            "Checkpoint files will always be loaded safely.\nPS D:\\ComfyUI>",
            "Timed out waiting for server to start",
        ),
        weight="fatal",
        rank=SYMPTOM,
        within=r"^(?!PS )|\nin start, banner",
        explained_by=(ANY_ERROR,),
        offers=(TRIAL_OFFER,),
    ),
    Signature(
        "launcher-path",
        "launcher-broken",
        N_("The launcher did not get as far as ComfyUI's main.py."),
        N_(
            "A folder was moved or renamed, or the launcher's command was edited. Put the folders back as they "
            "were unpacked, and compare the command with an unchanged launcher."
        ),
        text(
            "can't open file '{}main.py'",
            "{python}' {is not recognized as|不是内部或外部命令}",
            "{python}: {command not found|No such file or directory}",
            "No Python at ",
            "did not find executable at '",
            "Failed to inspect Python interpreter",
            "Fatal Python error: {init_fs_encoding|Failed to import encodings}",
            "exec {word}: {no such file or directory|exec format error|permission denied}",
            '^Type "help", "copyright", "credits"',
            python=r"\bpython3?(?:\.exe)?",
        ),
        ("python.exe: can't open file 'D:\\ComfyUI\\main.py': [Errno 2] No such file or directory",),
        samples=(
            "'.\\python_embeded\\python.exe' is not recognized as an internal or external command,",
            "'python' 不是内部或外部命令，也不是可运行的程序",
            "start.sh: line 2: python: command not found",
            "start.sh: line 2: venv/bin/python: No such file or directory",
            "No Python at 'C:\\Python312\\python.exe'",
            "did not find executable at 'C:\\Python313\\python.exe'",
            "error: Failed to inspect Python interpreter from active virtual environment",
            "Fatal Python error: init_fs_encoding: failed to get the Python codec of the filesystem encoding",
            "Fatal Python error: Failed to import encodings module",
            "exec /start.sh: no such file or directory",
            "exec /start.sh: exec format error",
            "exec /start.sh: permission denied",
            'Type "help", "copyright", "credits" or "license" for more information.',
        ),
        # A Python that the reader opened on purpose is followed by what they typed.
        unless=r"^Type[\s\S]*\nin (?:run|start, banner)",
    ),
    Signature(
        "folder-denied",
        "launcher-broken",
        N_("ComfyUI may not write to one of its own folders."),
        N_(
            "Give your user the right to write there, or move ComfyUI to a folder of your own. Do not run it "
            "as administrator."
        ),
        text("^PermissionError: ", "Read-only file system"),
        (),
        samples=raised_in(
            "main.py:<module> app/user_manager.py:__init__",
            "PermissionError: [Errno 13] Permission denied: 'user'",
            "OSError: [Errno 30] Read-only file system: 'user'",
        ),
        rank=GENERAL,
        within=r"main\.py:<module>",
        unless=r"\ncaller pack|\nin import|\nended run",
    ),
    Signature(
        "database-failed",
        "database",
        N_("ComfyUI could not open or upgrade its database."),
        N_(
            "The end of the message is the reason, and reinstalling does not help. The user folder must exist "
            "and be writable. A damaged comfyui.db can be moved aside: it holds no workflows or models."
        ),
        comfyui("Failed to initialize database", "Error upgrading database")
        + text(
            "Can't locate revision identified by",
            "database disk image is malformed",
            "unable to open database file",
        ),
        ("Failed to initialize database: (sqlite3.OperationalError) unable to open database file",),
        samples=(
            "Error upgrading database: ",
            "alembic.util.exc.CommandError: Can't locate revision identified by '0009'",
            "sqlite3.DatabaseError: database disk image is malformed",
        ),
        rank=GENERAL,
        unless=r"\ncaller pack|Could not acquire lock",
    ),
    Signature(
        "database-fatal",
        "database",
        N_("ComfyUI stopped because it cannot use its database."),
        N_(
            "The next lines give the reason. A comfyui.db that is damaged, or from a newer ComfyUI, can be moved "
            "aside: it holds no workflows or models. Or start with --disable-assets. Reinstalling does not help."
        ),
        text("ASSETS_STARTUP_FAILED: "),
        ("ASSETS_STARTUP_FAILED: other",),
        samples=("ASSETS_STARTUP_FAILED: corrupt", "ASSETS_STARTUP_FAILED: newer_revision"),
        weight="fatal",
        rank=GENERAL,
    ),
    Signature(
        "database-unwritable",
        "database",
        N_("ComfyUI stopped because it cannot write to its database."),
        N_(
            "The next line names the file. Close any program that has it open, and check that its folder exists "
            "and that you may write there. Or start with --disable-assets."
        ),
        text("ASSETS_STARTUP_FAILED: {locked|not_writable|path_blocked}"),
        ("ASSETS_STARTUP_FAILED: not_writable",),
        samples=("ASSETS_STARTUP_FAILED: locked", "ASSETS_STARTUP_FAILED: path_blocked"),
        weight="fatal",
    ),
    Signature(
        "database-url",
        "database",
        N_("ComfyUI stopped because --database-url does not name an SQLite file."),
        N_("Remove --database-url, or begin its value with sqlite:/// and the file's path."),
        text("ASSETS_STARTUP_FAILED: unsupported_url"),
        ("ASSETS_STARTUP_FAILED: unsupported_url",),
        weight="fatal",
    ),
    Signature(
        "database-in-use",
        "port-in-use",
        N_("Another ComfyUI is already running from this folder."),
        N_("Close the other ComfyUI. To run two on purpose, give each its own --port and --database-url."),
        text("ASSETS_STARTUP_FAILED: in_use"),
        ("ASSETS_STARTUP_FAILED: in_use",),
        weight="fatal",
    ),
    Signature(
        "nodes-folder-missing",
        "start-incomplete",
        N_("ComfyUI stopped because a folder for node packs is not there."),
        N_(
            "Create the folder that the message names. With --base-directory it must hold a custom_nodes folder, "
            "even an empty one. If extra_model_paths.yaml names the folder, you can correct it there."
        ),
        (),
        (),
        samples=raised_in(
            "main.py:<module> main.py:execute_prestartup_script",
            "FileNotFoundError: [Errno 2] No such file or directory: '/data/custom_nodes'",
        ),
        rank=SPECIFIC,
        structural=True,
        within=r":(?:execute_prestartup_script|init_external_custom_nodes)\n(?!at )[\s\S]*raised FileNotFoundError",
    ),
    Signature(
        "database-unusable",
        "database",
        N_("ComfyUI could not open or upgrade its database."),
        N_("This error follows from an earlier one. Look further up for 'Failed to initialize database'."),
        (),
        (),
        samples=raised_in(
            "app/database/db.py:create_session", "TypeError: 'NoneType' object is not callable"
        ),
        rank=SYMPTOM,
        structural=True,
        within=r"app/database/db\.py:\w+\nnode ",
        explained_by=("database-failed",),
    ),
)
