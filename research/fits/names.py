"""Fits by name. A built-in model's own name always means its default settings."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from gayau.data.store import Store
from gayau.model import catalogue
from gayau.support.digests import digest
from gayau.support.errors import GayauError, unknown
from gayau.support.files.disk import locked, replacing, writable
from gayau.support.progress import say

_NAME = re.compile(r"\w([\w.+-]{0,62}\w)?")
_RECORD, _OLD_RECORD = "fit.json", "settings.json"


@dataclass(frozen=True)
class FitSettings:
    """What `fit` was asked for. A stale fit is redone with the same."""

    model: str = catalogue.DEFAULT
    """A built-in model, or the full path of the user's."""
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    """Those that are not the model's defaults."""
    columns: list[str] = field(default_factory=list)
    features: str | None = None
    typed: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    """The settings as they were given, so that the same words are known again without importing torch."""

    @property
    def entry(self) -> catalogue.Entry:
        return catalogue.FITTED.get(self.model, catalogue.OWN)

    @property
    def files(self) -> list[str]:
        """The user's files that the fit is made from."""
        return [file for file in (self.model, self.features) if file and file not in catalogue.FITTED]

    def given(self) -> dict[str, Any]:
        others = {"settings": self.settings, "columns": self.columns, "features": self.features}
        return {"seed": self.seed} | {name: value for name, value in others.items() if value}

    def options(self) -> str:
        """The options of `fit` that ask for this, without the model."""
        words = [f"--seed {self.seed}"] if self.seed else []
        words += [f"--set {name}={value}".replace(" [", "[") for name, value in self.settings.items()]
        words += [f"--column {name}" for name in self.columns]
        return " ".join([*words, f"--features {self.features}"] if self.features else words)


@dataclass(frozen=True)
class NamedFit:
    name: str
    """As `--model` was given it, and as reports give it."""
    settings: FitSettings
    folder: Path

    @property
    def kept(self) -> bool:
        return (self.folder / _RECORD).exists()

    def keep(self) -> None:
        with replacing(self.folder / _RECORD) as file:
            file.write(json.dumps(asdict(self.settings), indent=2).encode())


@dataclass(frozen=True)
class FitStore:
    """The fits of one store."""

    folder: Path

    @classmethod
    def of(cls, store: Store) -> "FitStore":
        fit_store = cls(store.folder / "fits")
        for model in catalogue.FITTED:
            if (fit_store.folder / model / _OLD_RECORD).exists() and writable(fit_store.folder):
                fit_store._name_old_fit(model)
        return fit_store

    def names(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("[!.]*") if path.is_dir())

    def named(self) -> list[NamedFit]:
        """Every fit whose settings can be read."""
        found = []
        for name in self.names():
            with suppress(GayauError):
                found.append(self.find(name))
        return found

    def find(self, model: str | Path) -> NamedFit:
        """The fit that `--model` means, whether or not it has been made yet."""
        name = str(model).strip()
        if is_script(name):
            path = Path(name).expanduser().resolve()
            if not path.is_file():
                raise GayauError(f"Cannot read the model {name}: there is no such file.")
            return replace(self.derived(FitSettings(str(path))), name=path.name)
        name = name.lower()
        if name in catalogue.FITTED:
            return NamedFit(name, FitSettings(name), self.folder / name)
        record = self.folder / name / _RECORD
        if not (_NAME.fullmatch(name) and record.exists()):
            known = [path.parent.name for path in sorted(self.folder.glob(f"*/{_RECORD}"))]
            raise unknown("model", name, dict.fromkeys([*catalogue.FITTED, *catalogue.UNFITTED, *known]))
        try:
            return NamedFit(name, FitSettings(**json.loads(record.read_bytes())), record.parent)
        except (OSError, ValueError, TypeError) as error:
            raise GayauError(
                f"{record} is damaged. Run 'gayau fits remove {name}', and fit it again."
            ) from error

    def under(self, name: str, settings: FitSettings) -> NamedFit:
        """A fit to be kept under a name that the user chose."""
        name = checked_name(name)
        if name in (*catalogue.FITTED, *catalogue.UNFITTED) and settings != FitSettings(name):
            raise GayauError(f"'{name}' always means that model's default settings. Choose another --name.")
        return NamedFit(name, settings, self.folder / name)

    def derived(self, settings: FitSettings) -> NamedFit:
        """A fit that was given no name: its model's for the defaults, or else one made from its settings."""
        name = settings.model
        if settings != FitSettings(name) or name not in catalogue.FITTED:
            stem = re.sub(r"\W", "_", Path(name).stem.lower())[:40] if is_script(name) else name
            name = f"{stem}-{digest(repr(settings))[:6]}"
        return NamedFit(name, settings, self.folder / name)

    def _name_old_fit(self, model: str) -> None:
        """In 0.1.0 a model's name meant its last settings. Any but the defaults become a named fit."""
        old = self.folder / model / _OLD_RECORD
        with locked(self.folder), suppress(OSError, ValueError, TypeError, AttributeError):
            given = {key: value for key, value in json.loads(old.read_bytes()).items() if key != "start"}
            settings = FitSettings(model, **given)
            if settings != FitSettings(model):
                fit = self.under(f"{model}-0.1.0", settings)
                fit = self.derived(settings) if fit.folder.exists() else fit
                fit.keep()
                say(f"'{model}' now means the default settings. Your last fit of it is --model {fit.name}")
            old.unlink()


def is_script(model: str | Path) -> bool:
    return str(model).strip().lower().endswith(".py")


def checked_name(name: str) -> str:
    """In lower case, since some disks cannot tell the cases apart."""
    plain = name.strip().lower()
    if not _NAME.fullmatch(plain) or plain.isdigit() or is_script(plain):
        raise GayauError(
            f"A fit cannot be called '{name}'. Use up to 64 letters, digits, '-', '_' and '.', "
            "but neither digits alone nor the ending .py."
        )
    return plain
