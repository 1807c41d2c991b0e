"""What an installed copy needs beyond its Python files."""

import shutil
import subprocess
import sys
import zipfile

from support import REAL_ENVIRONMENT, REPOSITORY


def test_the_wheel_holds_the_suites_and_the_plugin(tmp_path, toolchain):
    uv = shutil.which("uv", path=REAL_ENVIRONMENT.get("PATH"))
    build = [uv, "build", "--wheel", "-o"] if uv else [sys.executable, "-m", "pip", "wheel", "--no-deps", "-w"]
    done = subprocess.run([*build, tmp_path, REPOSITORY], env=REAL_ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        held = set(wheel.namelist())
    files = [path for path in (REPOSITORY / "benchmarks").rglob("*") if path.is_file() and path.suffix != ".pyc"]
    wanted = {f"dsh_bench/{path.relative_to(REPOSITORY).as_posix()}" for path in files}
    assert wanted and (wanted | {"dsh_bench/agents/dsh/heartbeat.mjs"}) - held == set()
