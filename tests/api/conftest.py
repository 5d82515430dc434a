import pytest

from gayau import api


@pytest.fixture
def quick_fit():
    """Fit the ensemble in this process, at a size that takes a moment, as the model "quick"."""

    def fit(**options):
        return api.fit(**{"name": "quick", "settings": {"members": 2, "epochs": 2}, "jobs": 1} | options)

    return fit
