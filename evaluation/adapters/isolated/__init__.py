"""Run an untrusted model in an evaluator subprocess, which sees prompts and nothing else."""
