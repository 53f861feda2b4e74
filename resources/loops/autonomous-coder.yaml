# yaml-language-server: $schema=../loop.schema.json
# Brings a red test suite back to green. Change `make test`, in all three places, to your own command.
name: autonomous-coder
goal: |
  Get `make test` to pass. In each round, pick one failure, find what really causes it, and fix that.
  Do not delete, skip or loosen a test to make it pass.
strategy:
  type: continuous_work
verifier:
  type: shell
  command: make test
  signal_command: make test 2>&1 | grep -ciE 'fail|error' || true
  signal_better: lower
guardrails:
  max_iterations: 30
  budget:
    usd_ceiling: 10
  no_progress:
    ticks: 3
