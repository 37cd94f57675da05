from concurrent.futures import ThreadPoolExecutor

import pytest
import tiny
import torch

from aigt_plugin.engine import HIDDEN, MIDDLE, Backbone, Engine
from aigt_plugin.engine.probe import PASSAGES

COLUMNS = ["log_prob", "rank", HIDDEN, MIDDLE]


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("kind", ["gpt2", "gemma2"])
def test_two_workers_give_one_worker_s_records_on_the_same_weights(threads, kind, dtype):
    sizes = {} if kind == "gpt2" else {"intermediate_size": 64, "num_key_value_heads": 1}
    backbone = Backbone(tiny.model(kind, **sizes).to(dtype), tiny.tokenizer())
    engine, runs = Engine(backbone, precision="float32"), []
    engine.batch_tokens = 100
    for count in (1, 2):
        threads(count)
        runs.append(dict(engine.run(PASSAGES * 2, COLUMNS)))
    for index, record in runs[0].items():
        torch.testing.assert_close(runs[1][index].columns, record.columns, atol=1e-4, rtol=1e-4)
    first, second = engine.networks[0], vars(engine.networks[0])["replica"]
    assert {*map(id, first.model.parameters())} == {*map(id, second.model.parameters())}


def test_the_caller_keeps_its_threads_and_may_stop_early(threads):
    threads(2)
    engine = Engine(Backbone(tiny.model(), tiny.tokenizer()), precision="float32")
    engine.batch_tokens = 100
    next(results := engine.run(PASSAGES * 2, COLUMNS))
    with ThreadPoolExecutor(1) as later:
        assert torch.get_num_threads() == later.submit(torch.get_num_threads).result() == 2
    results.close()
    assert len(dict(engine.run(PASSAGES, COLUMNS))) == len(PASSAGES)
