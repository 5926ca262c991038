"""Choose a scenario's sample."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence

from evaluation.hashing import digest
from evaluation.instances import Instance, Subset


def sample_ids(subsets: Sequence[Subset], count: int | None, seed: int) -> set[str]:
    """The first `count` in one fixed order, so that small samples nest in large ones.

    That order takes one instance from every cluster before a second from any. Within such a lap it
    goes round the strata, and within a stratum round the sub-groups. Hashes decide the rest.
    """
    group = {one.id: one.group or subset.name for subset in subsets for one in subset.instances}
    if count is None:
        return set(group)
    hashed = sorted((one for subset in subsets for one in subset.instances), key=lambda one: digest(seed, one.id))
    lap = _turns(hashed, lambda one: one.cluster_id)
    in_group = _turns(hashed, lambda one: (lap[one.id], one.stratum, group[one.id]))
    in_stratum = _turns(sorted(hashed, key=lambda one: in_group[one.id]), lambda one: (lap[one.id], one.stratum))
    return {one.id for one in sorted(hashed, key=lambda one: (lap[one.id], in_stratum[one.id]))[:count]}


def _turns(instances: Iterable[Instance], queue_of: Callable[[Instance], Hashable]) -> dict[str, int]:
    """Each instance's place in its queue."""
    lengths: Counter[Hashable] = Counter()
    turns = {}
    for instance in instances:
        lengths[queue := queue_of(instance)] += 1
        turns[instance.id] = lengths[queue]
    return turns
