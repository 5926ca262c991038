from evaluation.formats.schema import Setup
from leaderboard.catalog.models import LanguageModel


def register_model(setup: Setup, *, model_id: str | None = None, replace: bool = False) -> LanguageModel:
    """An entry that exists stays as it is, unless it is to be replaced."""
    store = LanguageModel.objects.update_or_create if replace else LanguageModel.objects.get_or_create
    return store(id=model_id or setup.model_id, defaults=catalog_fields(setup))[0]


def catalog_fields(setup: Setup) -> dict[str, object]:
    info = setup.model
    return {
        **info.model_dump(include={"name", "revision", "has_chat_template", "source", "parameters", "released"}),
        "architecture": info.architecture or "",
        "licence": info.licence or "",
        "dtype": setup.settings.dtype or "",
        "chat": setup.settings.chat,
        "endpoint": setup.settings.endpoint or "",
    }
