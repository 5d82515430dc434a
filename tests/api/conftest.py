import shutil

import pytest

from gayau import api
from gayau.data.store import Store


@pytest.fixture
def quick_fit():
    """Fit the ensemble in this process, at a size that takes a moment, as the model "quick"."""

    def fit(**options):
        return api.fit(**{"name": "quick", "settings": {"members": 2, "epochs": 2}, "jobs": 1} | options)

    return fit


@pytest.fixture(scope="session")
def _fitted_store(simulated, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAYAU_HOME", str(folder))
        Store(folder).write(simulated)
        api.fit(jobs=1)
        api.fit(name="quick", settings={"members": 2, "epochs": 2}, jobs=1)
    return folder


@pytest.fixture
def fitted_home(home, _fitted_store):
    """The test's store, holding the simulated races with the fits "ensemble" and "quick"."""
    return shutil.copytree(_fitted_store, home, dirs_exist_ok=True)
