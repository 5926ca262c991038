"""The efficiency probe, for an endpoint. Its times include the network and the provider's queue."""

import time
from collections.abc import Callable, Sequence
from statistics import median

from evaluation.adapters.api.faults import RefusedRequestError
from evaluation.adapters.base import Generation
from evaluation.adapters.speed_workload import ALONE_RUNS, LOAD, OUTPUT_TOKENS, WORKLOAD_VERSION, workload_prompts
from evaluation.formats.schema import Efficiency, Setup
from evaluation.formats.usage import known_total

Generate = Callable[[Sequence[str], int], list[Generation]]


def measure_endpoint(
    generate: Generate, write_one_token: Callable[[str], Generation], setup: Setup, concurrency: int
) -> Efficiency:
    prompts = workload_prompts(2 * ALONE_RUNS + LOAD)

    def timed(count: int) -> tuple[float, list[Generation]]:
        asked, started = [prompts.pop() for _ in range(count)], time.perf_counter()
        replies = generate(asked, OUTPUT_TOKENS)
        return time.perf_counter() - started, replies

    def time_one_token() -> float:
        started = time.perf_counter()
        write_one_token(prompts.pop())
        return time.perf_counter() - started

    try:
        first_token = median(time_one_token() for _ in range(ALONE_RUNS))
    except RefusedRequestError:
        # Reasoning models refuse a budget that they cannot answer in.
        first_token = None
    alone = [
        (reply.output_tokens - 1) / (seconds - first_token)
        for seconds, [reply] in (timed(1) for _ in range(ALONE_RUNS))
        if first_token and seconds > first_token and reply.output_tokens and reply.output_tokens > 1
    ]
    seconds, replies = timed(LOAD)
    read = known_total(reply.input_tokens or reply.prompt_tokens for reply in replies)
    written = known_total(reply.output_tokens for reply in replies)
    cost = setup.settings.price.of(read, written) if setup.settings.price else None
    return Efficiency(
        conditions=f"probe {WORKLOAD_VERSION}, {setup.settings.endpoint}, {min(LOAD, concurrency)} requests at once",
        seconds_to_first_token=first_token,
        tokens_per_second=median(alone) if alone else None,
        tokens_per_second_under_load=written / seconds if written else None,
        cost_per_thousand_instances=None if cost is None else 1000 * cost / LOAD,
    )
