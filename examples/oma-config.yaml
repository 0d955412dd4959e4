# yaml-language-server: $schema=../schemas/oma-config.schema.json
# Save as .agents/oma-config.yaml. An oma-config.local.yaml beside it overrides it.
default_cli: claude

session:
  execution:
    timeout_seconds: 1800 # setup, agents, checks and retries all spend this one budget
    reserve_seconds: 120 # agents stop this much earlier, so that their checks still run
    grace_seconds: 5
    spare: [tmux]
  quota_cap:
    spawn_count: 20
    tokens: 2000000
    per_vendor: { codex: 500000 }

agents:
  docs: { model: openai/gpt-5.5 } # the owner picks the vendor: Codex

vendors:
  my-agent: { command: [my-agent, --headless] } # the prompt goes to stdin, or replaces "{prompt}"
