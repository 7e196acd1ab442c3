import gzip
import io
import random
import textwrap
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from log_cases import CASES, ENCODED_LINES
from log_samples import (
    FLOODS,
    FORMS,
    GOOD_RUN,
    HEALTHY,
    OOM,
    digest_of,
    failed_run,
    flooded,
    long_log,
    recorded,
    verdicts,
    wrapped,
)

from comfy_checks.core.errors import InputError
from comfy_checks.core.text import CODE_PAGES, decode, printable
from comfy_checks.diagnosis import log_reading
from comfy_checks.logs import source
from comfy_checks.logs.floods import Floods
from comfy_checks.logs.source import decode_line

seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)
any_log = st.sampled_from([log for log, _ in CASES.values()])


class Trickle(io.BytesIO):
    """A pipe that hands over only a few bytes at a time."""

    def __init__(self, data, step):
        super().__init__(data)
        self.step = step

    def read(self, size):
        return super().read(min(size, self.step))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "is empty"),
        (" \r\n".encode("utf-16"), "is empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "screenshot"),
        (b"\xff\xd8\xff\xe0\x00\x10JFIF", "screenshot"),
        (gzip.compress(HEALTHY.encode(), mtime=0), "archive"),
        (random.Random(1).randbytes(3000), "not a text file"),
    ],
    ids=["empty", "blank", "png", "jpeg", "gzip", "noise"],
)
def test_what_is_no_log_is_refused_in_one_line(tmp_path, content, reason):
    path = tmp_path / "comfyui.log"
    path.write_bytes(content)
    with pytest.raises(InputError, match=rf"^[^\n]*comfyui\.log [^\n]*{reason}[^\n]*$"):
        log_reading.read_log(path)


def test_folder_and_missing_file(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        log_reading.read_log(tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        log_reading.read_log(tmp_path / "absent.log")


@pytest.mark.parametrize("form", ["utf-8", "powershell", "utf-32"])
def test_a_very_long_file_is_read_at_its_end_and_says_so(tmp_path, form):
    path = long_log(tmp_path, FORMS[form](HEALTHY), FORMS[form](GOOD_RUN + failed_run(OOM)))
    (finding,) = log_reading.log_findings(log_reading.read_log(path))
    assert (finding.check, finding.status) == ("log.cuda-oom", "fail")
    assert finding.evidence[0].startswith("!!! Exception")
    assert finding.evidence[-1] == "Only the last 32 MB of this log were read, because it is very long."


def test_a_log_that_was_not_read_whole_is_never_clean(tmp_path):
    path = long_log(tmp_path, (HEALTHY + failed_run(OOM)).encode(), GOOD_RUN.encode())
    assert [finding.check for finding in log_reading.log_findings(log_reading.read_log(path))] == [
        "log.unread"
    ]


def test_a_stream_is_read_to_its_end(monkeypatch):
    monkeypatch.setattr(source, "SIZE_LIMIT", 100)
    assert verdicts(HEALTHY + failed_run(OOM)) == ["cuda-oom stopped"]


def results(log):
    return [(hit.signature, hit.outcome) for hit in digest_of(log).hits]


@pytest.mark.parametrize("width", [80, 120])
@pytest.mark.parametrize("ending", ["as it is", "trimmed", "padded"])
def test_a_wrapped_log_gives_the_same_results(width, ending):
    differing = [
        name for name, (log, _) in CASES.items() if results(wrapped(log, width, ending)) != results(log)
    ]
    assert differing == []


@pytest.mark.parametrize("width", range(50, 135))
def test_a_start_and_its_error_survive_a_console_of_any_width(width):
    log = recorded("start") + recorded("missing-model")
    found, wanted = (digest_of(text).hits for text in (wrapped(log, width), log))
    assert [(hit.signature, hit.values) for hit in found] == [(hit.signature, hit.values) for hit in wanted]


@pytest.mark.parametrize("wrap", [wrapped, textwrap.fill], ids=["anywhere", "between words"])
def test_a_message_is_found_wherever_it_is_broken(wrap):
    line = "Value not in list: ckpt_name: 'a-model-with-a-long-name.safetensors' not in ['other.safetensors']"
    assert {tuple(verdicts(wrap(line, width))) for width in range(50, 97)} == {("model-missing stopped",)}


@pytest.mark.parametrize("line", FLOODS)
def test_a_flood_of_one_kind_of_line_is_hardly_parsed(monkeypatch, line):
    read, add = [], Floods.add
    monkeypatch.setattr(Floods, "add", lambda *given: read.append(add(*given)))
    assert verdicts(flooded(line, 5000))[0] == "cuda-oom stopped"
    assert len(read) < 100


def test_every_line_of_a_flood_is_counted():
    assert {hit.signature: hit.count for hit in digest_of(flooded(FLOODS[0], 700) * 2).hits} == {
        "cuda-oom": 2,
        "lora-mismatch": 1400,
    }


def test_each_line_has_its_own_encoding():
    data = "ImportError: DLL load failed while importing _C: Das Modul ist ungültig\n".encode("cp1252")
    data += failed_run("OSError: 页面文件太小 (os error 1455)").encode("gbk")
    data += failed_run("ValueError: 图片为空 🙂").encode()
    shown = " ".join(line for hit in digest_of(data).hits for line in hit.lines)
    assert all(words in shown for words in ("ungültig", "页面文件太小", "图片为空 🙂"))


@pytest.mark.parametrize(("data", "text"), ENCODED_LINES.items(), ids=range(len(ENCODED_LINES)))
def test_a_log_and_a_file_are_decoded_alike(data, text):
    assert digest_of(b"KeyError: " + data).hits[0].lines == [f"KeyError: {text}"]
    assert decode(b"KeyError: " + data, CODE_PAGES) == f"KeyError: {text}"


@pytest.mark.parametrize(
    ("code_page", "name"),
    [
        ("cp936", "图片"),
        ("cp936", "目录"),
        ("cp936", "陈"),
        ("cp1252", "Créé"),
        ("cp1251", "Иван"),
        ("cp949", "그림"),
    ],
)
def test_a_launcher_is_read_in_the_code_page_of_its_windows(code_page, name):
    text = f"@echo off\ncd /d D:\\{name}\\ComfyUI\npython main.py --lowvram\npause\n"
    assert [decode(text.encode(codec), (code_page,)) for codec in (code_page, "utf-8")] == [text, text]


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
def test_utf16_without_a_byte_order_mark(codec):
    assert verdicts(failed_run(OOM).encode(codec)) == ["cuda-oom stopped"]


def test_zeros_left_by_a_power_cut_are_skipped():
    assert verdicts((HEALTHY + failed_run(OOM)).encode() + bytes(9000)) == ["cuda-oom stopped"]


def test_an_endless_line_is_read_at_both_ends_in_little_memory():
    stream = io.BytesIO(b"x " * 10_000_000 + OOM.encode())
    digest_of(OOM)
    tracemalloc.start()
    try:
        (hit,) = log_reading.read_log(stream).hits
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 5_000_000
    assert OOM in hit.lines[0]
    assert len(hit.lines[0]) <= 300


def test_many_different_errors_keep_the_latest():
    names = [f"{a}{b}" for a in "abcdefghijklmnopqrstuvwxyz" for b in "abcdefghijklmnopqrstuvwxyz"]
    hits = digest_of("".join(failed_run(f"KeyError: '{name}'") for name in names)).hits
    assert (len(hits), hits[0].lines) == (100, ["KeyError: 'zz'"])


@seeded
@given(any_log, st.sampled_from(list(FORMS)), st.integers(1, 300))
def test_chunk_boundaries_do_not_matter(log, form, step):
    data = FORMS[form](GOOD_RUN * 50 + log)
    assert log_reading.read_log(Trickle(data, step), "test.log") == digest_of(data)


@seeded
@given(any_log.filter(lambda log: "Error Report" not in log), any_log)
def test_only_the_last_start_counts(earlier, log):
    last = "[START] Security scan\n" + HEALTHY + log
    assert verdicts(HEALTHY + earlier + last) == verdicts(last)


@seeded
@given(
    st.lists(
        st.sampled_from(["\x1b", "[2J", "]0;title", "\x07", "\x9b", "\u202e", "\r", "\b", "{x}"]) | st.text()
    )
)
def test_escapes_never_reach_the_reader(pieces):
    noise = "".join(pieces)
    digest = digest_of(HEALTHY * 10 + failed_run(f"KeyError: {noise}") + f"Device: cuda:1 {noise}")
    shown = [text for f in log_reading.log_findings(digest) for text in f.evidence]
    shown += [line for hit in digest.hits for line in hit.lines]
    assert shown
    assert all(printable(text) == text for text in shown)


@seeded
@given(st.lists(st.binary(max_size=30) | any_log.map(str.encode), max_size=6))
def test_any_bytes_give_findings_or_a_refusal(parts):
    try:
        assert log_reading.log_findings(digest_of(b"".join(parts)))
    except InputError as error:
        assert str(error).startswith("test.log ")


@pytest.mark.parametrize("line", ['"frame_count🟨",', "██████╔╝███████╗╚██████╔╝", "▒ ░░░   ░  ▒"])
def test_emoji_and_box_drawing_stay_utf8(line):
    assert decode_line(line.encode()) == line


def test_a_gbk_word_that_is_also_valid_utf8():
    assert decode_line("D:\\图片".encode("gbk")) == "D:\\图片"
