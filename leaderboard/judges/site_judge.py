"""The judge that the operator's settings name, and which suites it can mark."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

from django.conf import settings

from evaluation.adapters import API, LOCAL, ModelSpec, backend_for
from evaluation.adapters.api.model import ApiModel
from evaluation.adapters.api.providers import find_endpoint
from evaluation.adapters.backend import Host
from evaluation.adapters.base import Model
from evaluation.adapters.checkpoints import locate
from evaluation.adapters.isolated.model import IsolatedModel
from evaluation.data.paths import expanded
from evaluation.errors import SuiteError
from evaluation.formats.suite import Judge
from evaluation.hashing import digest
from evaluation.running.judging import judged_scenarios, leaves_machine
from evaluation.scorers.judge.forms import PROMPTS_VERSION
from evaluation.suites import without_judge
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.judges.models import KnownJudge, hash_of
from leaderboard.runs.gate import may_send_to_judge

NONE_SET = "needs a model as judge, and this site has none. Its operator can name one in SEXTANT_JUDGE."
NOT_ADOPTED = "is not set up for the site's present judge. Its operator must run `sextant judge adopt`."
NOT_ALLOWED = (
    "has secret questions, which the site's judge may not be sent. Its operator can allow that in "
    "SEXTANT_JUDGE_MAY_READ."
)
# A longer rate limit frees the worker's slot for other jobs.
_PATIENCE_SECONDS = 100


def spec() -> ModelSpec:
    """It has no key."""
    revision, base_url = settings.SEXTANT_JUDGE_REVISION, settings.SEXTANT_JUDGE_BASE_URL
    return ModelSpec(settings.SEXTANT_JUDGE, revision or None, base_url=base_url or None)


def is_remote() -> bool:
    return bool(settings.SEXTANT_JUDGE) and leaves_machine(spec())


def remember(judge: Judge) -> None:
    """Note that the present settings lead to this judge."""
    known = {"settings_hash": _settings_hash(), "identity": judge.model_dump()}
    # The same settings may have led to an earlier revision, whose boards stay open. Only the last is `adopted`.
    KnownJudge.objects.exclude(pk=hash_of(judge)).update(identity={})
    KnownJudge.objects.update_or_create(pk=hash_of(judge), defaults=known)


def adopted() -> Judge | None:
    """The judge that the present settings last led to. It uses no network."""
    known = KnownJudge.objects.filter(settings_hash=_settings_hash()) if settings.SEXTANT_JUDGE else ()
    return next((Judge.model_validate(judge.identity) for judge in known if judge.identity), None)


def why_none() -> str:
    return NOT_ADOPTED if settings.SEXTANT_JUDGE else NONE_SET


def obstacle(suite: SuiteVersion) -> str:
    """Why the suite's replies could not be marked here, if it needs a judge. It uses no network."""
    judge = suite.spec.judge
    if not judged_scenarios(suite.spec):
        return ""
    if not settings.SEXTANT_JUDGE:
        problem = NONE_SET
    elif not (judge and KnownJudge.objects.filter(pk=hash_of(judge), settings_hash=_settings_hash()).exists()):
        problem = NOT_ADOPTED
    elif is_remote() and not may_send_to_judge(suite, _host()):
        problem = NOT_ALLOWED
    else:
        return ""
    return f"The suite {suite.name} {problem}{without_judge.advice(suite.name)}"


def require_for(suite: SuiteVersion) -> None:
    if reason := obstacle(suite):
        raise SuiteError(reason)


@contextmanager
def opened(wanted: Judge, device: str | None, host: Host) -> Iterator[Model]:
    """A judge from the Hub is opened at the commit that is `wanted`, wherever its branch has gone since."""
    named, backend = spec(), backend_for(spec())
    if backend is API:
        endpoint = find_endpoint(str(named.name), named.base_url, settings.SEXTANT_JUDGE_API_KEY)
        with closing(ApiModel(endpoint, named, abandoned=host.abandoned, patience=_PATIENCE_SECONDS)) as connected:
            yield connected
    elif backend is LOCAL:
        checkpoint = locate(named.name, None if expanded(named.name).is_dir() else wanted.revision)
        with IsolatedModel(
            checkpoint,
            replace(named, device=device),
            timeout=host.step_seconds,
            sandbox=host.sandbox,
            memory_bytes=host.memory_bytes,
            abandoned=host.abandoned,
        ) as loaded:
            yield loaded
    else:
        yield backend.open(backend.resolve(replace(named, device=device) if "device" in backend.options else named))


def _host() -> str:
    """Where a remote judge is. A plugin's has no address, so its kind stands in."""
    named = spec()
    if backend_for(named) is not API:
        return str(named.name).partition(":")[0]
    return urlsplit(find_endpoint(str(named.name), named.base_url, "any key").base_url).hostname or ""


def _settings_hash() -> str:
    named = spec()
    return digest(named.name, named.base_url, named.revision, PROMPTS_VERSION)
