import pytest
from released import programs
from released.recorded import EXPECTED, assert_same, file_states


@pytest.mark.parametrize("name", programs.HEADS)
def test_a_head_gives_the_same_scores_and_training_record(name):
    assert_same(programs.head_scores(name), EXPECTED["heads"][name])


def test_a_task_uses_the_heads_that_it_cached():
    before = file_states("cache", "*.safetensors")
    results = programs.run_tasks(["both_domains"])
    assert file_states("cache", "*.safetensors") == before
    assert_same(programs.metric_values(results), EXPECTED["tasks"]["both_domains"])


def test_another_seed_trains_a_head_beside_the_cached_ones():
    before = file_states("cache", "*.safetensors")
    programs.run_tasks(["harbour"], {"seed": 1})
    assert file_states("cache", "*.safetensors").items() > before.items()
