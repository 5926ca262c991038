from evaluation.formats.schema import Setup
from leaderboard.catalog.models import LanguageModel


def register_model(setup: Setup) -> LanguageModel:
    info = setup.model
    model, _ = LanguageModel.objects.get_or_create(
        id=setup.model_id,
        defaults={
            **info.model_dump(include={"name", "revision", "has_chat_template", "source", "parameters", "released"}),
            "architecture": info.architecture or "",
            "licence": info.licence or "",
            "dtype": setup.settings.dtype or "",
            "chat": setup.settings.chat,
            "endpoint": setup.settings.endpoint or "",
        },
    )
    return model
