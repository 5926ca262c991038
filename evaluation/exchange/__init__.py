"""Results to and from other tools: HELM, lm-eval and Every Eval Ever. docs/importing.md describes the mapping."""
