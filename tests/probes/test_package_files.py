from comfy_checks.probes.child.files_probe import _vital_files


def test_top_modules_and_libraries_are_vital_whatever_their_letters():
    vital = ["a.py", "a/b.py", "a/deep/c.pyd", "a/deep/libd.so.1", "模块/__init__.py"]
    others = ["a/deep/e.py", "a/notes.txt", "tests/f.py"]
    record = "".join(f"{name},sha256=x,10\n" for name in vital + others) + "a/empty.py,sha256=x,0\n"
    assert _vital_files(record) == vital
