"""The fits of a store, by name. A built-in model's own name always means its default settings."""

import json
import re
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from gayau.data.store import Store
from gayau.model import catalogue
from gayau.support.cache import digest
from gayau.support.errors import GayauError, unknown
from gayau.support.files.disk import atomic_write, is_writable, locked
from gayau.support.messages import say

_NAME = re.compile(r"\w([\w.+-]{0,62}\w)?")
SETTINGS_FILE = "fit.json"


@dataclass(frozen=True)
class FitSettings:
    """The arguments of `fit`, with which a stale fit is redone.

    Cache keys and generated names are digests of the `repr`, so renaming anything here makes fits stale.
    """

    model: str = catalogue.DEFAULT
    """A built-in model's name, or the full path of the user's model."""
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    """The model's settings that differ from its defaults."""
    columns: list[str] = field(default_factory=list)
    features: str | None = None
    typed: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The settings before parsing, so that a repeated command finds its fit without importing torch."""

    @property
    def entry(self) -> catalogue.Entry:
        return catalogue.FITTED.get(self.model, catalogue.OWN)

    @property
    def built_in(self) -> bool:
        return self.model in catalogue.FITTED

    @property
    def files(self) -> list[str]:
        """The user's files that the fit is made from."""
        return [file for file in (self.model, self.features) if file and file not in catalogue.FITTED]

    def as_keywords(self) -> dict[str, Any]:
        """Return the seed, and whichever other keywords of `fit` were given."""
        others = {"settings": self.settings, "columns": self.columns, "features": self.features}
        return {"seed": self.seed} | {name: value for name, value in others.items() if value}

    def as_options(self) -> str:
        """Return the options of `gayau fit` that give these settings, without `--model`."""
        words = [f"--seed {self.seed}"] if self.seed else []
        words += [f"--set {name}={value}".replace(" [", "[") for name, value in self.settings.items()]
        words += [f"--column {name}" for name in self.columns]
        return " ".join([*words, f"--features {self.features}"] if self.features else words)


@dataclass(frozen=True)
class NamedFit:
    """A fit's identity. The fit may not have been made yet."""

    name: str
    """The name that reports show, as `--model` was given it."""
    settings: FitSettings
    folder: Path

    @property
    def registered(self) -> bool:
        return (self.folder / SETTINGS_FILE).exists()

    def register(self) -> None:
        with atomic_write(self.folder / SETTINGS_FILE) as file:
            file.write(json.dumps(asdict(self.settings), indent=2).encode())


@dataclass(frozen=True)
class FitRegistry:
    """A folder with a subfolder for each fit."""

    folder: Path

    @classmethod
    def of(cls, store: Store) -> "FitRegistry":
        registry = cls(store.folder / "fits")
        for old in registry.folder.glob("*/settings.json"):
            if is_writable(registry.folder):
                registry._name_old_fit(old)
        return registry

    def names(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("[!.]*") if path.is_dir())

    def readable(self) -> dict[str, NamedFit]:
        """Return every fit whose settings can be read, by name."""
        fits = {}
        for name in self.names():
            with suppress(GayauError):
                fits[name] = self.find(name)
        return fits

    def find(self, model: str | Path) -> NamedFit:
        """Return the fit that `--model` means: a built-in model, a named fit or a user's file."""
        name = str(model).strip()
        if is_script(name):
            path = Path(name).expanduser().resolve()
            if not path.is_file():
                raise GayauError(f"Cannot read the model {name}: there is no such file.", "not_found")
            return replace(self.auto_named(FitSettings(str(path))), name=path.name)
        name = name.lower()
        if name in catalogue.FITTED:
            return self.named(name, FitSettings(name))
        file = self.folder / name / SETTINGS_FILE
        if not (_NAME.fullmatch(name) and file.exists()):
            known = [path.parent.name for path in sorted(self.folder.glob(f"*/{SETTINGS_FILE}"))]
            raise unknown("model", name, dict.fromkeys([*catalogue.FITTED, *catalogue.UNFITTED, *known]))
        try:
            return self.named(name, FitSettings(**json.loads(file.read_bytes())))
        except (OSError, ValueError, TypeError) as error:
            raise GayauError(
                f"{file} is damaged. Run 'gayau fits remove {name}', and fit it again.", "damaged"
            ) from error

    def named(self, name: str, settings: FitSettings) -> NamedFit:
        """Return a fit of these settings under this name."""
        if name in (*catalogue.FITTED, *catalogue.UNFITTED) and settings != FitSettings(name):
            raise GayauError(f"'{name}' always means that model's default settings. Choose another --name.")
        return NamedFit(name, settings, self.folder / name)

    def auto_named(self, settings: FitSettings) -> NamedFit:
        """Return a fit named after its model, with a digest of any settings but the defaults."""
        name = settings.model
        if settings != FitSettings(name) or not settings.built_in:
            stem = re.sub(r"\W", "_", Path(name).stem.lower())[:40] if is_script(name) else name
            name = f"{stem}-{digest(repr(settings))[:6]}"
        return self.named(name, settings)

    def remove(self, models: list[str | Path]) -> list[str]:
        """Delete these fits and return their names. If any is unknown, none is deleted."""
        names = [self.find(each).folder.name if is_script(each) else str(each) for each in models]
        names = list(dict.fromkeys(name.strip().lower() for name in names))
        for name in names:
            if name not in self.names():
                raise unknown("fit", name, self.names())
        for name in names:
            with locked(self.folder / name):
                shutil.rmtree(self.folder / name, ignore_errors=True)
            # Some systems cannot delete the lock file while it is held.
            shutil.rmtree(self.folder / name, ignore_errors=True)
        return names

    def _name_old_fit(self, old: Path) -> None:
        """Turn a model's last settings, which its name meant in 0.1.0, into a named fit."""
        model = old.parent.name
        with locked(self.folder), suppress(OSError, ValueError, TypeError, AttributeError):
            given = {key: value for key, value in json.loads(old.read_bytes()).items() if key != "start"}
            settings = FitSettings(model, **given)
            if settings != FitSettings(model):
                fit = self.named(f"{model}-0.1.0", settings)
                if fit.folder.exists():
                    fit = self.auto_named(settings)
                fit.register()
                say(f"'{model}' now means the default settings. Your last fit of it is --model {fit.name}")
            old.unlink()


def is_script(model: str | Path) -> bool:
    return str(model).strip().lower().endswith(".py")


def validate_name(name: str) -> str:
    """Return a fit's name in lower case, since some file systems ignore case."""
    lowered = name.strip().lower()
    if not _NAME.fullmatch(lowered) or lowered.isdigit() or is_script(lowered):
        raise GayauError(
            f"A fit cannot be called '{name}'. Use up to 64 letters, digits, '-', '_' and '.', "
            "but neither digits alone nor the ending .py."
        )
    return lowered
