"""The checks on a submission that need no network. The form and the API share them."""

from datetime import timedelta

from django import forms
from django.utils import timezone

from evaluation.adapters import hub
from evaluation.adapters.options import DTYPES
from evaluation.errors import EvaluationError
from leaderboard.accounts.models import User
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import active_suite, active_suites
from leaderboard.results.models import Protocol
from leaderboard.submissions.models import Submission
from leaderboard.submissions.validation import RETRY_SECONDS
from leaderboard.submissions.wakeups import wake_validation


class SubmissionForm(forms.Form):
    model = forms.CharField(
        max_length=300,
        help_text="Its name or address on the Hugging Face Hub. It must be public and have safetensors weights.",
        widget=forms.TextInput({"placeholder": "distilbert/distilgpt2", "autofocus": True, "spellcheck": "false"}),
    )
    suite = forms.CharField(
        max_length=100,
        initial="quick",
        widget=forms.Select,
        help_text="On a CPU, Quick takes minutes and Core about an hour for a small model. Full is for a GPU.",
    )
    revision = forms.CharField(
        required=False,
        max_length=100,
        help_text="A branch, tag or commit. By default, the main branch as it is now.",
    )
    dtype = forms.ChoiceField(
        required=False,
        label="Precision",
        choices=[("", "Automatic"), *((dtype, dtype) for dtype in DTYPES)],
        error_messages={"invalid_choice": f"Choose from: {', '.join(DTYPES)}."},
        help_text="Automatic is bfloat16 on an NVIDIA GPU and float32 elsewhere.",
    )
    chat = forms.NullBooleanField(
        required=False,
        label="Chat template",
        widget=forms.Select(
            choices=[("", "Use it if the model has one"), ("true", "Use it"), ("false", "Do not use it")]
        ),
    )
    protocol = forms.ChoiceField(
        required=False,
        choices=[
            (Protocol.LIKELIHOOD, "Likelihood: read the probability of each option"),
            (Protocol.GENERATED, "Generated: ask for a letter and a confidence"),
        ],
        error_messages={"invalid_choice": f"Choose from: {', '.join(Protocol.values)}."},
        help_text="Each protocol has a board of its own.",
    )

    def offer_suites(self) -> None:
        choices = [(one.name, f"{one.suite.title}, version {one.version}") for one in active_suites()]
        self.fields["suite"].widget.choices = choices

    def clean(self) -> None:
        fields = self.cleaned_data
        if "model" in fields:
            try:
                fields["model"], revision = hub.parse_name(fields["model"], fields.get("revision"))
                fields["revision"] = revision or ""
            except EvaluationError as error:
                self.add_error("model", str(error))

    def clean_suite(self) -> SuiteVersion:
        try:
            return active_suite(self.cleaned_data["suite"])
        except EvaluationError as error:
            raise forms.ValidationError(str(error)) from error

    def submit(self, user: User) -> Submission:
        fields = self.cleaned_data
        submission = Submission.objects.create(
            user=user,
            model_name=fields["model"],
            protocol=fields["protocol"] or Protocol.LIKELIHOOD,
            retry_at=timezone.now() + timedelta(seconds=RETRY_SECONDS),
            **{name: fields[name] for name in ("suite", "revision", "dtype", "chat")},
        )
        wake_validation(submission.pk)
        return submission
