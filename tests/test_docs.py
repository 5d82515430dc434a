"""The manual's examples run as they are written.

A `sh` block's `gayau` lines are run, and so is a `python` block, unless it opens with a `# name.py` comment.
That block, and a `csv` or `toml` block after a line that ends with its name, is saved as a file instead.
"""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gayau.cli.main import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:`?([\w.-]+\.\w+)`?:\n+)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def commands(block):
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines())
    return [words[1:] for words in lines if words[:1] == ["gayau"]]


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(kind in ("sh", "python") for _, kind, _ in blocks(page))],
    ids=lambda page: page.name,
)
def test_examples_run(page, keep, simulated, tmp_path, monkeypatch):
    keep(simulated)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    namespace = {"__name__": __name__}
    for name, kind, text in blocks(page):
        if kind == "python" and (named := re.match(r"# (\w+\.py)\n", text)):
            Path(named[1]).write_text(text, encoding="utf-8")
        elif kind == "python":
            exec(compile(text, page.name, "exec"), namespace)
        elif kind in ("csv", "toml", "text") and name:
            Path(name).write_text(text, encoding="utf-8")
        elif kind == "sh":
            for arguments in commands(text):
                done = CliRunner().invoke(app, arguments, catch_exceptions=False)
                assert done.exit_code == 0, f"gayau {shlex.join(arguments)}\n{done.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_slow_commands_use_real_options(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
    for _, kind, text in blocks(page):
        for arguments in commands(text.replace("$ gayau", "gayau")) if kind == "console" else []:
            assert CliRunner().invoke(app, [*arguments, "--help"]).exit_code == 0, arguments
