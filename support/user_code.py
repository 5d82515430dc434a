"""Running a user's Python file, and pointing at their own line when it fails."""

import linecache
import sys
import traceback
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from gayau.support.errors import GayauError

FAILURES = (Exception, SystemExit)
"""A call of `sys.exit()` would end a command with no report and no complaint."""


@dataclass(frozen=True)
class Script:
    """A file's text, which can be run again, or on a worker that lacks the file."""

    path: Path
    source: bytes

    @classmethod
    def read(cls, path: Path) -> "Script":
        try:
            return cls(path, path.read_bytes())
        except OSError as error:
            raise GayauError(f"Cannot read {path}: {error.strerror}.") from error

    def run(self) -> ModuleType:
        """A new module, whose classes and functions travel to workers by value."""
        import cloudpickle

        module = ModuleType(f"gayau_user_{self.path.stem}")
        module.__file__ = str(self.path)
        # dataclasses look their module up by name while the file is still running.
        sys.modules[module.__name__] = module
        try:
            with redirect_stdout(sys.stderr):
                exec(compile(self.source, self.path, "exec"), module.__dict__)
        except FAILURES as error:
            raise blame(error, str(self.path)) from error
        cloudpickle.register_pickle_by_value(module)
        return module


def blame(error: BaseException, file: str, when: str = "") -> GayauError:
    """The error as the user should see it: the last line of their file that ran, and what went wrong."""
    linecache.checkcache(file)
    # Code that has been pickled has lost its file's name, but its globals have not.
    lines: list[tuple[int | None, str]] = [
        (number, linecache.getline(file, number).strip())
        for frame, number in traceback.walk_tb(error.__traceback__)
        if file in (frame.f_code.co_filename, frame.f_globals.get("__file__"))
    ]
    cause = str(error) if isinstance(error, GayauError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        lines.append((error.lineno, (error.text or "").strip()))
        cause = f"SyntaxError: {error.msg}"
    number, code = lines[-1] if lines else (None, "")
    place = ", ".join(part for part in (file, f"line {number}" if number else "", when) if part)
    return GayauError(f"{place}: {cause}" + (f"\n    {code}" if code else ""))
