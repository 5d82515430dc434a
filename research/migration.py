"""Reading the fits of 0.1.0 and the run log of 0.2.0. `data/store/migration.py` converts the tables."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gayau.support.cache import digest
from gayau.support.files.disk import atomic_write, is_writable, locked
from gayau.support.messages import say


def name_old_fits(fits: Path) -> None:
    """Turn each model's last settings into a named fit, unless they are its defaults.

    In 0.1.0 a model's name meant the settings that it was last fitted with.
    """
    for old in fits.glob("*/settings.json"):
        if not is_writable(fits):
            return
        model, name = old.parent.name, f"{old.parent.name}-0.1.0"
        with locked(fits), suppress(OSError, ValueError, AttributeError):
            settings = {key: value for key, value in json.loads(old.read_bytes()).items() if key != "start"}
            if any(settings.values()) and not (fits / name).exists():
                with atomic_write(fits / name / "fit.json") as file:
                    file.write(json.dumps({"model": model, **settings}).encode())
                say(f"'{model}' now means the default settings. Your last fit of it is --model {name}")
            old.unlink()


class OldRun(NamedTuple):
    """A run as 0.2.0 logged it, without whichever of its files are damaged."""

    entry: dict[str, Any]
    figures: str
    arrays: dict[str, np.ndarray]


def read_old_runs(folder: Path) -> Iterator[OldRun]:
    """Yield a run for each whole line of `log.jsonl`."""
    with suppress(FileNotFoundError):
        for line in (folder / "log.jsonl").read_bytes().splitlines():
            with suppress(ValueError, TypeError, KeyError, AttributeError):
                yield _old_run(folder, json.loads(line))


def _old_run(folder: Path, entry: dict[str, Any]) -> OldRun:
    figures, arrays = "", {}
    with suppress(OSError, ValueError):
        figures = (folder / f"{entry['id']}.json").read_text(encoding="utf-8")
    for part, name in entry.pop("arrays").items():
        with suppress(OSError, ValueError, EOFError):
            values = np.load(folder / f"{name}.npy")
            # Each file was named by the digest of its values.
            if digest(values.tobytes()).startswith(name):
                arrays[part] = values
    return OldRun(entry, figures, arrays)


def delete_old_runs(folder: Path) -> None:
    """Delete the files of the old log, and leave any that the user put beside them."""
    with suppress(OSError):
        (folder / "log.jsonl").unlink()
        for path in folder.iterdir():
            if re.fullmatch(r"\d+\.json|[0-9a-f]{24}\.npy", path.name):
                path.unlink()
        folder.rmdir()
