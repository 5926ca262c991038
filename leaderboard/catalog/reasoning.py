"""How the reasoning settings are worded. It needs no database, so `sextant evaluate` can use it too."""


def describe_reasoning(effort: str, tokens: int) -> str:
    """The reasoning settings in a few words. It is empty if both were left to the model."""
    parts = [effort != "auto" and f"reasoning {effort}", tokens and f"{tokens:,} tokens to reason"]
    return ", ".join(str(part) for part in parts if part)
