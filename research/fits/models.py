"""What `--model` means: a built-in model, a named fit or a user's file, and the fits that go with it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from gayau.model import catalogue
from gayau.research.fits.names import FitStore, NamedFit
from gayau.research.races import open_store

ModelName: TypeAlias = str | Path


@dataclass(frozen=True)
class Models:
    name: str
    """Of what gives the probabilities."""
    fit: NamedFit | None
    """Its fit, if it needs one."""
    ensemble: NamedFit
    """Which lends its line to forecasts that have none."""
    staking: NamedFit
    staked: bool
    """Whether `--model` itself named a staking network, which then goes on top of the ensemble."""
    asked: NamedFit | None = None
    """The one that the user asked `fit` for."""

    @classmethod
    def named(cls, model: ModelName | None, fit_store: FitStore) -> "Models":
        name = str(model or catalogue.DEFAULT)
        if name not in catalogue.UNFITTED:
            return cls.around(fit_store.find(name), fit_store)
        return cls(
            name, None, fit_store.find(catalogue.DEFAULT), fit_store.find(catalogue.STAKING), staked=False
        )

    @classmethod
    def around(cls, fit: NamedFit, fit_store: FitStore) -> "Models":
        ensemble = fit_store.find(catalogue.DEFAULT)
        if fit.settings.model == catalogue.STAKING:
            return cls(ensemble.name, ensemble, ensemble, fit, staked=True)
        return cls(fit.name, fit, ensemble, fit_store.find(catalogue.STAKING), staked=False)

    @property
    def takes_odds(self) -> bool:
        """Whether the probabilities are made from a board."""
        return self.fit.settings.entry.takes_odds if self.fit else self.name == "market"

    @property
    def own(self) -> bool:
        """Whether the user brought the model or some of its features, which may then look ahead."""
        made = self.fit and self.fit.settings
        return bool(made and (made.columns or made.features or made.model not in catalogue.FITTED))


def check_model(model: ModelName | None) -> Models:
    """Refuse a model that does not exist, without reading any races."""
    return Models.named(model, FitStore.of(open_store(simulate=False)))
