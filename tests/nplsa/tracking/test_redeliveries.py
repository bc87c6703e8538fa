import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nplsa.tracking.redeliveries import RedeliveryWindow

HORIZON = 4
BATCHES = st.lists(st.lists(st.integers(0, 15), max_size=12), max_size=8)


@given(BATCHES)
def test_repeat_within_horizon_is_redelivery_and_first_delivery_is_not(batches):
    window = RedeliveryWindow(horizon=HORIZON)
    accepted = []
    for batch in batches:
        mask = window.add(np.array(batch, np.uint64))
        for fingerprint, is_redelivered in zip(batch, mask, strict=True):
            if fingerprint not in accepted:
                assert not is_redelivered
            elif fingerprint in accepted[-HORIZON:]:
                assert is_redelivered
            if fingerprint and not is_redelivered:
                accepted.append(fingerprint)
        assert len(window.to_array()) < 2 * HORIZON


@given(BATCHES)
def test_restored_window_behaves_like_original(batches):
    window = RedeliveryWindow(horizon=HORIZON)
    for batch in batches:
        restored = RedeliveryWindow(window.to_array(), HORIZON)
        fingerprints = np.array(batch, np.uint64)
        assert restored.add(fingerprints).tolist() == window.add(fingerprints).tolist()
