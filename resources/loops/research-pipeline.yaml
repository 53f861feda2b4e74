# yaml-language-server: $schema=../loop.schema.json
# Answers the question in QUESTION.md with a report, which a second model scores.
name: research-pipeline
goal: Answer the question in QUESTION.md with a short, sourced report in REPORT.md.
strategy:
  type: pipeline
  stages:
    - name: research
      prompt: Collect the facts that bear on the question in NOTES.md, each with where you found it.
    - name: draft
      prompt: Write REPORT.md from your notes. Put the answer first.
    - name: review
      prompt: Read the report as a sceptic would. Add to NOTES.md each claim that is unsupported or unclear.
    - name: output
      prompt: Mend those points, cut what does not serve the answer, and finish REPORT.md.
runner:
  allowed_tools: [Read, Write, Edit, Grep, Glob, WebSearch, WebFetch]
verifier:
  - type: shell
    command: test -s REPORT.md
  - type: llm_judge
    rubric: |
      40 points: REPORT.md answers the question that was asked, at its start.
      40 points: each claim names a source, and none goes beyond its source.
      20 points: it is brief, and says what remains unknown.
    threshold: 80
guardrails:
  max_iterations: 12
  budget:
    usd_ceiling: 8
  no_progress:
    ticks: 5
