"""gayau as it is installed, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FOLDERS = sorted(marker.parent.name for marker in ROOT.glob("*/py.typed"))


@pytest.fixture
def installed(tmp_path):
    """A wheel built from a copy of the source, and unpacked in a folder of its own."""
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    install = ["install", "--quiet", "--no-deps", "--no-compile", "--target", site, source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    return site


@pytest.mark.slow
def test_the_wheel_holds_every_file_under_gayau_alone_and_runs(installed, keep, simulated, tmp_path):
    def files(root):
        found = (path for folder in FOLDERS for path in (root / folder).rglob("*") if path.is_file())
        return {path.relative_to(root) for path in found if "__pycache__" not in path.parts}

    assert files(installed / "gayau") == files(ROOT)
    assert {path.name.split("-")[0] for path in installed.iterdir()} == {"gayau", "bin"}

    keep(simulated)
    environment = os.environ | {"PYTHONPATH": str(installed)}

    def run(*command):
        return subprocess.check_output(command, env=environment, cwd=tmp_path, text=True)

    assert run(sys.executable, "-c", "import gayau.api as api; print(api.__file__)").startswith(
        str(installed)
    )
    report = run(installed / "bin/gayau", "backtest", "--strategy", "top-pick", "--model", "market", "--json")
    assert json.loads(report)["bets"] == simulated.sound.sum()
