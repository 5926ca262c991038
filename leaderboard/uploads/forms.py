from typing import Any

from django import forms

from evaluation.data.questions import READERS, ZIP, limits
from evaluation.errors import EvaluationError
from evaluation.suites import own
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.uploads import services
from leaderboard.uploads.models import Upload
from leaderboard.uploads.versions import Opened

_LIMITS = f"{limits.MAX_QUESTIONS:,} questions and {limits.MAX_BYTES // 10**6} MB"


class FileForm(forms.Form):
    file = forms.FileField(
        label="File of questions",
        widget=forms.FileInput(attrs={"accept": ",".join([*READERS, ZIP])}),
        help_text=f"CSV, TSV, XLSX, JSON, JSON Lines, YAML or Parquet, up to {_LIMITS}. "
        f"With images or sounds, a ZIP of it and them, up to {limits.MAX_MEDIA_BYTES // 10**6} MB.",
    )

    def save(self) -> Upload | None:
        """If the file cannot be read, this puts an error on the form and gives None."""
        file = self.cleaned_data["file"]
        # The size of the request has bounded a ZIP already.
        size = -1 if file.name.lower().endswith(ZIP) else limits.MAX_BYTES + 1
        try:
            return services.receive(file.read(size), file.name)
        except EvaluationError as error:
            self.add_error("file", str(error))
            return None


class VisibilityForm(forms.Form):
    visibility = forms.TypedChoiceField(
        label="Who sees it",
        choices=[("private", "Private: only staff"), ("public", "Public: everyone, questions and answers included")],
        coerce=lambda choice: choice == "private",
        help_text="A private board takes only Hub models, so that its questions are never sent to an endpoint.",
    )

    @property
    def is_private(self) -> bool:
        return self.cleaned_data["visibility"]


class BoardForm(VisibilityForm):
    field_order = ["name", "title", "description", "licence", "real_people", "visibility"]

    name = forms.RegexField(
        r"^[a-z0-9]+(?:-[a-z0-9]+)*\Z",
        max_length=own.LONGEST_NAME,
        strip=True,
        help_text="For its address. Under the name of an uploaded board, other questions make its next version.",
        error_messages={"invalid": "Use small letters and digits, with hyphens between words."},
    )
    title = forms.CharField(max_length=100, required=False, help_text="By default, the name.")
    description = forms.CharField(max_length=500, required=False, help_text="One sentence, for the top of the board.")
    licence = forms.CharField(max_length=100, required=False, help_text="Of the questions, if others may use them.")
    real_people = forms.BooleanField(
        label="The questions call real people by their first names",
        required=False,
        help_text="No copy then changes a name or a gender. A person with a full name is never changed.",
    )

    def __init__(self, upload: Upload, data: Any) -> None:
        name = own.name_for(upload.file_name)
        earlier = services.own_versions().filter(name=name).first()
        super().__init__(data, initial={"name": name, **(kept_from(earlier) if earlier else {})}, label_suffix="")
        self._upload = upload

    def clean_name(self) -> str:
        try:
            services.require_free_name(name := self.cleaned_data["name"])
        except EvaluationError as error:
            raise forms.ValidationError(str(error)) from error
        return name

    def save(self) -> Opened | None:
        fields = {name: value for name, value in self.cleaned_data.items() if name != "visibility"}
        try:
            return services.make_board(self._upload, is_private=self.is_private, **fields)
        except EvaluationError as error:
            self.add_error(None, str(error))
            return None


def kept_from(version: SuiteVersion) -> dict[str, object]:
    suite = version.spec
    embedded = suite.entry(own.SCENARIO).embedded
    return {
        "title": suite.title,
        "description": suite.description,
        "licence": embedded and embedded.licence,
        "real_people": own.spares_people(suite),
        "visibility": "private" if version.is_private else "public",
    }
