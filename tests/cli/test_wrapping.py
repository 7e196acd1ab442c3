import pytest
from rich.cells import cell_len

from comfy_checks.frontends.output.terminal import as_text, line

SENTENCE = (
    "日志显示的是一个已知的问题（参见 oom.regressions），请去掉启动参数：--disable-dynamic-vram。"
    "然后打开 D:\\绘画\\ComfyUI 文件夹，选择“高级”，再试一次。"
)


@pytest.mark.parametrize("width", range(30, 70, 3))
def test_chinese_breaks_around_names_and_punctuation(width):
    lines = as_text(lambda console: line(console, SENTENCE), width).splitlines()
    assert "".join(lines).replace(" ", "") == SENTENCE.replace(" ", "")
    assert max(map(cell_len, lines)) <= width
    for name in ("oom.regressions", "--disable-dynamic-vram", "D:\\绘画\\ComfyUI"):
        assert any(name in row for row in lines)
    assert not [row for row in lines if row[0] in "，。：）”" or row[-1] in "（“"]


def test_a_word_with_an_accent_stays_whole():
    assert as_text(lambda console: line(console, "x" * 25 + " Zugriffsbeschränkung"), 30).split() == [
        "x" * 25,
        "Zugriffsbeschränkung",
    ]
