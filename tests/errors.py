from contextlib import contextmanager

import pytest

from gayau.support.errors import GayauError


@contextmanager
def refused(kind, *facts):
    """Expect a `GayauError` of this kind whose message names each fact, such as a file, option or value."""
    with pytest.raises(GayauError) as caught:
        yield caught
    assert caught.value.kind == kind, caught.value
    assert [fact for fact in facts if fact not in str(caught.value)] == [], caught.value
