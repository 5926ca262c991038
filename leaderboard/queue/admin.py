from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from leaderboard.queue import jobs
from leaderboard.queue.failures import Failure
from leaderboard.queue.models import Job, Submission, Watch, WorkerReport, WorkRow
from leaderboard.web.admin import ReadOnlyAdmin


@admin.register(Submission)
class SubmissionAdmin(ReadOnlyAdmin):
    list_display = ["id", "model_name", "suite", "user", "status", "created_at"]
    search_fields = ["model_name", "user__username"]
    list_select_related = ["suite", "user", "job"]


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["id", "model_name", "suite", "status", "user", "device", "dtype", "failure", "reason"]
    list_filter = ["status"]
    search_fields = ["model_name"]
    actions = ["cancel"]

    def has_cancel_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("submissions.change_job")

    @admin.action(description="Cancel the selected jobs", permissions=["cancel"])
    def cancel(self, request: HttpRequest, selected: QuerySet[Job]) -> None:
        for job in selected:
            jobs.end(job.pk, Failure.OPERATOR, "An administrator cancelled it.")
        self.message_user(request, "Those that were queued or running are cancelled.")


@admin.register(WorkRow)
class WorkRowAdmin(ReadOnlyAdmin):
    list_display = ["job", "scenario", "shard", "state", "attempt", "failures", "worker", "lease_expires_at"]
    list_filter = ["state"]
    list_select_related = ["job__suite"]


@admin.register(WorkerReport)
class WorkerAdmin(ReadOnlyAdmin):
    list_display = ["id", "name", "device", "device_name", "seen_at"]


@admin.register(Watch)
class WatchAdmin(ReadOnlyAdmin):
    list_display = ["model_name", "suite_name", "user", "revision", "problem"]
    search_fields = ["model_name", "user__username"]
