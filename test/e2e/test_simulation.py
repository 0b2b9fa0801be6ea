"""One history of each scenario. scripts/simulate runs many."""

import pytest

from histories import SCENARIOS
from simulation import simulate


@pytest.mark.parametrize("seed", range(len(SCENARIOS)), ids=SCENARIOS)
def test_the_culprit_is_named_and_nobody_else(seed):
    counts, problems = simulate(seed)
    assert problems == []
    assert counts["culprits named"] > 0
