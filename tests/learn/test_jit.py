"""The compile cache, each case in a new process with a folder of its own."""

import os
import subprocess
import sys

CALL = """from riskviz.learn.errors import diverged
print(diverged(1e9, 1.0), sum(diverged.stats.cache_hits.values()))"""


def call(folder, **env):
    """The answer and whether it came from the cache; and what was logged."""
    ours = {name: text for name, text in os.environ.items() if not name.startswith("NUMBA_")}
    ours |= {"NUMBA_CACHE_DIR": str(folder), **env}
    done = subprocess.run([sys.executable, "-c", CALL], env=ours, capture_output=True, text=True)
    return done.stdout.strip(), done.stderr


def test_a_file_that_is_cut_short_is_compiled_again_and_kept(tmp_path):
    assert call(tmp_path) == ("True 0", "")
    for kind in ("nbc", "nbi"):
        (path,) = tmp_path.rglob(f"*.{kind}")
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        answer, logged = call(tmp_path)
        assert answer == "True 0"
        assert str(tmp_path) in logged and logged.count("\n") == 1
    assert call(tmp_path) == ("True 1", "")


def test_a_folder_that_cannot_be_written_costs_one_line_and_leaves_nothing(tmp_path):
    # A file in the way stops root too, whom permissions do not.
    (tmp_path / "file").touch()
    answer, logged = call(tmp_path / "file" / "cache", TMPDIR=str(tmp_path))
    assert answer == "True 0"
    assert "file/cache" in logged and logged.count("\n") == 1
    assert os.listdir(tmp_path) == ["file"]
