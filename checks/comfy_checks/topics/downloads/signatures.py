"""Messages about downloads, a full disk, and programs that node packs call."""

from ...core.i18n import N_
from ...logs.patterns import text
from ...logs.signature import GENERAL, SPECIFIC, Signature, raised_in
from ..log_advice import raised_in_pack, run_error_says

# A server on the reader's own computer, such as Ollama, is no download. Nor is the Manager's refresh.
_NO_DOWNLOAD = r"^[^\n]*(?:127\.0\.0\.1|localhost|ComfyUI-Manager/main|api\.comfy\.org)"
_BY_HAND = N_("Run it again, or download the file by hand into the folder that the node's page names.")

_NO_PROGRAM = (
    "No such file or directory: '{tool}'",
    "'{tool}' {is not recognized as|不是内部或外部命令}",
    "{tool}: command not found",
)
_INSTALL_IT = N_(
    "Install the program that the message names and add its folder to PATH. Then start ComfyUI from a new window."
)

SIGNATURES = (
    Signature(
        "download-unreachable",
        "download-failed",
        N_("Something tried to download a file and could not reach the server."),
        N_(
            "Check the connection and any proxy. Where Hugging Face is blocked, set HF_ENDPOINT to a mirror "
            "that you trust, or download the file by hand into the folder that the node's page names."
        ),
        text(
            "LocalEntryNotFoundError",
            "trying to locate the {file|files} on the Hub",
            "We couldn't connect to '",
            "Max retries exceeded with url",
            "Cannot connect to host",
            "<urlopen error",
            "[WinError 10060]",
            "getaddrinfo failed",
            "CERTIFICATE_VERIFY_FAILED",
            "{requests.exceptions|httpx}.{failure}",
            "IncompleteRead(",
            "Consistency check failed: file should be of size",
            "fatal: unable to access '",
            failure="(?:Connect|Read|Proxy|SSL|Chunked|RemoteProtocol)",
        ),
        (
            "OSError: We couldn't connect to 'https://huggingface.co' to load the files",
            "TimeoutError: [WinError 10060] 由于连接方在一段时间后没有正确答复或连接的主机没有反应，连接尝试失败。",
        ),
        samples=(
            "huggingface_hub.errors.LocalEntryNotFoundError: An error happened while trying to locate the file on the Hub",
            "An error happened while trying to locate the files on the Hub",
            "requests.exceptions.ProxyError: HTTPSConnectionPool(host='example.org', port=443): Max retries exceeded with url: /",
            "ClientConnectorError: Cannot connect to host example.org:443 ssl:default [getaddrinfo failed]",
            "urllib.error.URLError: <urlopen error [SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed>",
            "OSError: Consistency check failed: file should be of size 2048 but has size 1024",
            "httpx.ConnectTimeout: timed out",
            "Connection broken: IncompleteRead(1024 bytes read, 2048 more expected)",
            "fatal: unable to access 'https://example.org/example/': Could not resolve host",
        ),
        rank=GENERAL,
        unless=_NO_DOWNLOAD,
        quiet_if_survived=True,
    ),
    Signature(
        "download-refused",
        "download-failed",
        N_("The server refused a download. The file needs a login or an accepted licence, or has moved."),
        N_(
            "Open the address in a browser. For a gated model, accept its licence there and set HF_TOKEN to "
            "your access token. Never post that token."
        ),
        text(
            "{GatedRepoError|RepositoryNotFoundError}",
            "access {|a }gated repo",
            "{status} Client Error",
            "HTTP Error {status}:",
            status=r"\b(?:401|403|404|429)",
        ),
        ("Cannot access gated repo for url https://huggingface.co/example/model/resolve/main/config.json.",),
        samples=(
            "huggingface_hub.errors.GatedRepoError: 401 Client Error.",
            "huggingface_hub.errors.RepositoryNotFoundError: 404 Client Error.",
            "OSError: You are trying to access a gated repo.",
            "urllib.error.HTTPError: HTTP Error 403: Forbidden",
        ),
        unless=_NO_DOWNLOAD,
        quiet_if_survived=True,
        section="gated",
    ),
    Signature(
        "download-unfinished",
        "download-failed",
        N_("The error came while a file was being downloaded."),
        _BY_HAND,
        (),
        (),
        samples=(
            *raised_in("execution.py:execute site-packages/torch/hub.py:download_url_to_file", "OSError: 22"),
            *raised_in_pack("RuntimeError: Failed to download the model", "RuntimeError: 模型下载失败"),
        ),
        rank=GENERAL,
        structural=True,
        within=r"(?::download_url_to_file|:(?:hf_hub|snapshot)_download|:urlretrieve)\n[\s\S]*\nended run|"
        + run_error_says(
            r"(?:failed(?: to)?|not|unable to|error(?: while)?) download|download(?:ing)? (?:failed|error)|下载失败"
            r"|(?:huggingface\.co|hf-mirror\.com|github\.com)[^\n]*timed out|Connection (?:aborted|broken)"
        ),
        unless=_NO_DOWNLOAD,
        section="mirror",
    ),
    Signature(
        "download-part-lost",
        "download-failed",
        N_("A download could not write its temporary file. On Windows, the path is often too long."),
        _BY_HAND,
        text("No such file or directory: {}.incomplete'"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'download/example.pth.0123.incomplete'",),
        rank=SPECIFIC,
        section="cache",
    ),
    Signature(
        "disk-full",
        "disk-full",
        N_("A disk ran out of space."),
        N_(
            "Free some space. Downloads and installs also fill the temporary folder and the caches, which are "
            "on the system drive even when ComfyUI is not."
        ),
        text(
            "No space left on device",
            "not enough space on the disk",
            "{WinError|os error} 112{end}",
            "Disk quota exceeded",
            "database or disk is full",
            end=r"\b",
        ),
        ("OSError: [Errno 28] No space left on device", "OSError: [WinError 112] 磁盘空间不足。"),
        samples=(
            "There is not enough space on the disk. (os error 112)",
            "OSError: [Errno 122] Disk quota exceeded",
            "sqlite3.OperationalError: database or disk is full",
        ),
        rank=SPECIFIC,
    ),
    Signature(
        "tool-missing",
        "tool-missing",
        N_("A node pack needs ffmpeg, and cannot find it."),
        _INSTALL_IT,
        text(
            *_NO_PROGRAM,
            "ffmpeg {is required|not found|is not installed|was not found}",
            "No {ffmpeg exe could be|valid ffmpeg} found",
            tool=r"\b(?:ffmpeg|ffprobe)(?:\.exe)?",
        ),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'ffmpeg'",),
        samples=(
            "'ffprobe' is not recognized as an internal or external command,",
            "'ffmpeg' 不是内部或外部命令，也不是可运行的程序",
            "bash: ffmpeg: command not found",
            "ProcessLookupError: ffmpeg is required for video outputs and could not be found.",
            "RuntimeError: ffmpeg not found",
            "RuntimeError: ffmpeg is not installed",
            "ValueError: ffmpeg was not found but is required to load audio files from filename",
            "RuntimeError: No ffmpeg exe could be found.",
            "No valid ffmpeg found.",
        ),
        downloads=("ffmpeg",),
    ),
    Signature(
        "program-missing",
        "tool-missing",
        N_("A node most likely tried to start a program that is not installed."),
        N_(
            "It is often ffmpeg. The pack's page says which programs it needs: install them and add them to PATH."
        ),
        (),
        (),
        samples=(
            *raised_in_pack("FileNotFoundError: [WinError 2] 系统找不到指定的文件。"),
            *raised_in(
                "execution.py:execute lib/subprocess.py:_execute_child",
                "FileNotFoundError: [Errno 2] No such file or directory: 'espeak'",
            ),
        ),
        rank=SPECIFIC,
        structural=True,
        # Python names the file in this error, except where Windows could not start a program.
        within=r"^[^\n]*\[WinError 2\][^:\n]*\n[\s\S]*\nended run"
        r"|subprocess\.py:_execute_child\nnode [\s\S]*\nraised FileNotFoundError\nended run",
        unless=r"/(?:triton|_inductor)/|cpp_extension",
        downloads=("ffmpeg",),
    ),
    Signature(
        "git-missing",
        "tool-missing",
        N_("The Manager or a node pack needs git, and cannot find it."),
        _INSTALL_IT,
        text(*_NO_PROGRAM, "Bad git executable", tool=r"\bgit(?:\.exe)?"),
        ("ImportError: Bad git executable.",),
        samples=(
            "FileNotFoundError: [Errno 2] No such file or directory: 'git'",
            "'git' is not recognized as an internal or external command,",
            "'git' 不是内部或外部命令，也不是可运行的程序",
            "bash: git: command not found",
        ),
        downloads=("git",),
    ),
)
