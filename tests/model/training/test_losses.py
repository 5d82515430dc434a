import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gayau.model.training.losses import cross_entropy, place_labels

NAN = float("nan")


@pytest.mark.parametrize(
    ("position", "labels"),
    [
        ([2, 1, 4, 3], [0.3, 0.6, 0, 0.1]),
        ([1, 1, 3, 4], [0.45, 0.45, 0.1, 0]),
        ([1, 2, 3, 3], [0.6, 0.3, 0.05, 0.05]),
        ([NAN, 1, 2, 0], [0, 0.6, 0.3, 0]),
    ],
)
def test_dead_heaters_share_their_places_and_fallers_and_padding_get_nothing(position, labels):
    assert place_labels(torch.tensor([position]).float(), (0.6, 0.3, 0.1))[0].tolist() == pytest.approx(
        labels
    )


@pytest.mark.slow
@given(st.lists(st.floats(-5, 5), min_size=2, max_size=24), st.lists(st.floats(-50, 50), max_size=5))
def test_padding_never_changes_the_loss(scores, padding):
    padded = torch.tensor([scores + padding])
    mask = torch.arange(padded.shape[1])[None] < len(scores)
    labels = (torch.arange(padded.shape[1])[None] == 1).float()
    expected = -torch.tensor(scores).log_softmax(0)[1]
    assert cross_entropy(padded, labels, mask).item() == pytest.approx(expected.item(), abs=1e-5)
