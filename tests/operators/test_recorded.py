"""The recorded tables against the libraries that they came from."""

import pytest

from .arrays import difference
from .counterparts import CALLS, recorded, rows_with_calls


@pytest.mark.full
def test_the_libraries_still_give_what_is_recorded():
    list(rows_with_calls())
    calls = {(call.module, repr(call.identity())): call for call in CALLS}
    faults = [
        f"{call.module}: {call.code}: {fault}"
        for call in calls.values()
        for found, known in zip(call.run(), recorded(call), strict=True)
        if (fault := difference(found, known))
    ]
    assert calls and not faults, "\n".join(faults)
