# The demo's config. Any CLI can be a vendor; this one needs no API key.
default_cli: stand-in
vendors:
  stand-in: { command: [node, stand-in-agent.js] }
session:
  execution: { grace_seconds: 1 }
