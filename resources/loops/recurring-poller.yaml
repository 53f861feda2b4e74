# yaml-language-server: $schema=../loop.schema.json
# Watches a folder of requests. While it is empty, the model is never called and nothing is spent.
name: recurring-poller
goal: |
  Each file in inbox/ is a request. Carry it out, write what you did to outbox/ under the same name,
  and move the request to handled/. If a request is unclear or risky, say so in outbox/ and do no more.
strategy:
  type: interval_poller
  interval_seconds: 5m
  check: ls inbox | grep .
  forever: true
runner:
  extra_tools: ['Bash(mkdir -p *)', 'Bash(mv inbox/*)']
verifier:
  type: shell
  command: '! ls inbox 2>/dev/null | grep .'
guardrails:
  max_iterations: 100
  budget:
    usd_ceiling: 10
    usd_per_iteration: 2
