"""Reads the files of dsh-agent-bench, dsh-evals-promptfoo and dsh-eval-pack."""
