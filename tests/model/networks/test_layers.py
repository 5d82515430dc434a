import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from gayau.model.networks.layers import HashedEmbedding


@given(st.lists(st.integers(-1, 20), max_size=30))
def test_only_the_latest_holder_of_each_slot_is_known(codes):
    embedding = HashedEmbedding(8, 1).eval()
    embedding.fit(np.array(codes, np.int32))
    torch.nn.init.ones_(embedding.vectors)
    asked = torch.arange(-1, 30, dtype=torch.int32)
    known = asked[embedding(asked)[:, 0] > 0].tolist()
    assert set(known) == set({code % 8: code for code in codes if code >= 0}.values())
