"""Give a model the protocol that suits it, unless its submitter named one."""

from django.db import transaction
from django.db.models.functions import Now

from leaderboard.queue import jobs
from leaderboard.queue.failures import Failure
from leaderboard.queue.leases import Lease
from leaderboard.queue.models import Status, Watch
from leaderboard.runs.models import Protocol

THINKS = "It thinks before it answers, so it is run under the generated protocol."
NO_LOGPROBS = "It gives no log-probabilities, so it is run under the generated protocol."


def refusal_of_likelihood(model_name: str) -> str:
    return (
        f"{model_name} is set to think before it answers, and the likelihood protocol would not let it. "
        "Use the generated protocol, or set reasoning to off if the model allows that."
    )


@transaction.atomic
def move_to_generated(lease: Lease) -> None:
    """End a likelihood job whose model showed only once it was loaded that it thinks, which costs nobody anything.

    Those who named no protocol are validated again, for the other board.
    """
    job = lease.job
    if not (jobs.active(job.pk).select_for_update(no_key=True).first() and lease.renew()):
        lease.release()
        return
    movable = job.submissions.filter(state=Status.QUEUED, is_protocol_automatic=True)
    watched = {"model_name": job.model_name, "suite_name": job.suite.name, "protocol": job.protocol}
    # Validation starts their watches again.
    Watch.objects.filter(user__in=movable.filter(wants_watch=True).values("user"), **watched).delete()
    movable.update(state=Status.VALIDATING, job=None, protocol=Protocol.GENERATED, protocol_note=THINKS, retry_at=Now())
    lease.refuse(Failure.UNSUITABLE, refusal_of_likelihood(job.model_name))
