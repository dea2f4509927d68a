import pytest

from tests.fuzzing import fuzz

ONCE_FAULTY = (105, 519, 740, 1251, 1543)


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
def test_damaged_input_gives_a_result_or_a_message():
    accepted = [fuzz(seed) for seed in (*range(400), *ONCE_FAULTY)]
    assert 20 < sum(accepted) < 380
