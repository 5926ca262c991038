"""Any set of sequences, cut into passes and blocks in any way, gives the plain path's results."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evaluation
from evaluation.adapters.local.engine.budget import Budget
from evaluation.adapters.local.engine.fast import FastEngine
from evaluation.adapters.local.engine.plain import PlainEngine
from evaluation.adapters.local.engine.tasks import GenerateTask, ScoreTask
from evaluation.adapters.local.engine.tree import build_tree

# Few distinct tokens, so that sequences share prefixes, repeat and contain each other.
sequences = st.lists(st.integers(5, 7), min_size=1, max_size=9)
budgets = st.builds(
    Budget,
    pass_tokens=st.integers(1, 20),
    block_tokens=st.integers(1, 8),
    logit_rows=st.integers(1, 16),
    cache_tokens=st.integers(1, 80),
    reply_rows=st.integers(1, 5),
    step_tokens=st.sampled_from([0, 10, 1000]),
    call_keys=st.sampled_from([0, 4, 1000]),
    shared_keys=st.sampled_from([1, 6, 1000]),
    static_shapes=st.booleans(),
)


@pytest.fixture(scope="module")
def network(tiny_llama):
    return evaluation.load_model(tiny_llama, device="cpu").network


@given(st.lists(sequences, min_size=1, max_size=8))
def test_the_tree_has_one_node_for_each_distinct_prefix(inputs):
    tree = build_tree(inputs, [len(sequence) for sequence in inputs])
    assert len(tree) == len({tuple(sequence[: end + 1]) for sequence in inputs for end in range(len(sequence))})
    for sequence, path in zip(inputs, tree.tails, strict=True):
        assert tree.tokens[path].tolist() == sequence
        assert np.array_equal(tree.ancestors(path[-1], since=0), path[:-1])


@given(st.lists(st.builds(ScoreTask, sequences, sequences), min_size=1, max_size=8), budgets)
def test_scores_do_not_depend_on_the_packing(network, tasks, budget):
    for actual, expected in zip(
        FastEngine(network, budget).score(tasks), PlainEngine(network).score(tasks), strict=True
    ):
        assert actual.token_logprobs == pytest.approx(expected.token_logprobs, abs=1e-4)
        assert actual.is_greedy == expected.is_greedy


@given(st.lists(st.tuples(sequences, st.integers(1, 7)), min_size=1, max_size=6), budgets)
@pytest.mark.slow
def test_replies_do_not_depend_on_the_packing_or_on_which_rows_stop(network, prompts, budget):
    tasks = [GenerateTask(prompt, limit, lambda written: written[-1] % 4 == 0) for prompt, limit in prompts]
    fast, plain = FastEngine(network, budget).generate(tasks), PlainEngine(network).generate(tasks)
    for actual, expected in zip(fast, plain, strict=True):
        assert actual.tokens == expected.tokens
        assert actual.logprobs == pytest.approx(expected.logprobs, abs=1e-4)


def test_a_shared_prefix_goes_through_the_network_once(network):
    seen = []
    hook = network.get_input_embeddings().register_forward_hook(lambda _, inputs, __: seen.append(inputs[0].numel()))
    FastEngine(network, Budget()).score([ScoreTask([9] * 100 + [10 + n], [5, 6]) for n in range(20)])
    hook.remove()
    assert sum(seen) == 100 + 20 * 2
