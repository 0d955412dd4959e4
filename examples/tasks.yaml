# yaml-language-server: $schema=../schemas/tasks.schema.json
# Check it with `oma agent parallel tasks.yaml --dry-run`.
concurrency: 3

defaults:
  isolation: worktree # each task gets its own checkout and branch
  setup: npm ci
  retries: 2 # a retry is given the failed check's output
  idle_timeout_seconds: 300

tasks:
  - id: api
    agent: backend
    task: |
      Add GET /health. It answers 200 with the version from package.json,
      or 503 while the database is unreachable. Cover both with tests.
    verify: npm test

  - id: banner
    agent: frontend
    task: Show a banner while /health answers 503.
    needs: api # starts from the api task's branch
    verify: npm test
    timeout_seconds: 600

  - id: docs
    agent: docs
    task: Describe /health in the README.
    needs: api

  - id: build
    run: [npm, run, build] # a command, with no agent, on all the branches merged
    needs: [banner, docs]
    retries: 0
