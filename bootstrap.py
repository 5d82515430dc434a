"""Set gayau up in a virtual environment beside this file, then run a command from it.

python3 bootstrap.py gayau backtest --strategy ev
python3 bootstrap.py pytest
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = Path(os.environ.get("GAYAU_VENV", ROOT / ".venv"))
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
CPU_WHEELS = "https://download.pytorch.org/whl/cpu"


def pip(*arguments: str, required: bool = True) -> bool:
    command = [str(SCRIPTS / "python"), "-m", "pip", "install", "--quiet", *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode and required:
        sys.exit(f"{done.stderr}\npip could not install gayau.")
    return done.returncode == 0


def install_cpu_torch() -> None:
    """PyPI's Linux build of torch brings gigabytes of CUDA, which is no use without an NVIDIA card."""
    if sys.platform != "linux" or shutil.which("nvidia-smi"):
        return
    sources = (["--no-index"], ["--index-url", CPU_WHEELS])
    # A wheel in pip's own find-links folder, if there is one, spares the download.
    if not any(pip("--no-deps", "torch", *source, required=False) for source in sources):
        print("PyTorch's CPU build is out of reach, so the larger one from PyPI is used.", file=sys.stderr)


def set_up(extra: str) -> None:
    done = VENV / f"gayau{extra}.installed"
    project = (ROOT / "pyproject.toml").read_bytes()
    if done.exists() and done.read_bytes() == project:
        return
    print(f"Installing gayau in {VENV}. This takes a few minutes, once.", file=sys.stderr)
    if not (SCRIPTS / "pip").exists():
        venv.create(VENV, with_pip=True)
    install_cpu_torch()
    pip("--editable", f".{extra}")
    done.write_bytes(project)


def main(command: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs before pip can check the version
        sys.exit("gayau needs Python 3.11 or later.")
    if not command:
        sys.exit(__doc__)
    set_up("" if command[0] == "gayau" else "[dev]")
    path = os.pathsep.join([str(SCRIPTS), os.environ.get("PATH", "")])
    program = shutil.which(command[0], path=path) or sys.exit(f"There is no command '{command[0]}'.")
    return subprocess.call([program, *command[1:]], env=os.environ | {"PATH": path})


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
