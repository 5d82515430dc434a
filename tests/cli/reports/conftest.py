from dataclasses import replace

import numpy as np
import pytest

from gayau.data.history import History


@pytest.fixture
def awkward_names():
    """Names that a terminal, a page, a chart or a spreadsheet might take for an instruction."""
    return [
        "[red]",
        "[/b]",
        ":horse:",
        "<script>window.hit=1</script>",
        "</script><img src=x onerror=window.hit=1>",
        "<b>Bold</b> &amp;",
        "=1+1",
        "金鎗六十",
    ]


@pytest.fixture
def awkward(simulated, keep, awkward_names):
    """A store in which every horse and jockey has an awkward name."""
    tables = simulated.tables()
    names = np.resize(awkward_names, len(tables.runners))
    return keep(History.of(replace(tables, runners=tables.runners.assign(horse=names, jockey=names))))
