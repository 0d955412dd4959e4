# Copy this to .github/workflows/. docs/ci.md explains it.
name: Agents

on:
  workflow_dispatch:
  schedule:
    - cron: "17 2 * * 1-5"

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  agents:
    runs-on: ubuntu-24.04
    # Longer than oma's deadline, so that oma stops the agents and the reports still get written.
    timeout-minutes: 40
    env:
      SESSION: ci-${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4
        with:
          # Agents can read the checkout, so it holds no token.
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24

      - name: Install oma and Claude Code
        env:
          OMA_TARBALL: ${{ vars.OMA_TARBALL_URL }}
        run: |
          npm install --global --ignore-scripts "$OMA_TARBALL"
          npm install --global @anthropic-ai/claude-code

      - name: Run the tasks
        id: tasks
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        # With exec, the signal of a cancelled workflow reaches oma, and not only the shell.
        run: exec oma agent parallel tasks.yaml --session-id "$SESSION" --timeout 30m --max-cost 10

      - name: Write the reports
        if: always() && steps.tasks.outcome != 'skipped'
        run: |
          oma agent report "$SESSION" --markdown >>"$GITHUB_STEP_SUMMARY"
          oma agent export "$SESSION" "$RUNNER_TEMP/oma"

      - uses: actions/upload-artifact@v4
        if: always() && steps.tasks.outcome != 'skipped'
        with:
          name: oma
          path: ${{ runner.temp }}/oma
