"""The evidence behind a score: predictions, beside the prompts and gold that they answer."""
