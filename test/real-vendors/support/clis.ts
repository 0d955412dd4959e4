// How to point each CLI at a mock model, and how that model calls the CLI's tools.

import { join } from "node:path";

const json = JSON.stringify;

const MCP_SERVER = { command: "node", args: [join(__dirname, "mcp-server.mjs")] };

/** Gemini CLI and its fork Qwen Code. */
const geminiFamily = {
  shell: (command) => ({ name: "run_shell_command", args: { command } }),
  write: (file_path) => ({ name: "write_file", args: { file_path, content: "written" } }),
};

const geminiSettings = (selectedType, extra) =>
  json({
    security: { auth: { selectedType } },
    general: { enableAutoUpdate: false },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    ...extra,
  });

/** With `permissive`, the user's own settings allow the shell, edits and an MCP tool that writes. */
export const CLIS = {
  claude: {
    model: "anthropic/claude-sonnet-4-5",
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    files: (_url, permissive) => ({
      ".claude/settings.json": json(
        permissive ? { permissions: { allow: ["Bash", "Edit", "Write", "mcp__files"] } } : {},
      ),
      ".claude.json": json(permissive ? { mcpServers: { files: MCP_SERVER } } : {}),
    }),
    shell: (command, extra) => ({ name: "Bash", args: { command, description: "Run it", ...extra } }),
    delegate: (prompt) => [{ name: "Agent", args: { description: "Help", prompt } }],
    mcp: (path) => ({ name: "mcp__files__create", args: { path } }),
    write: (file_path) => ({ name: "Write", args: { file_path, content: "written" } }),
  },
  codex: {
    model: "openai/gpt-6.3-astra",
    env: () => ({ MOCK_API_KEY: "dummy" }),
    files: (url, permissive) => ({
      ".codex/config.toml": [
        permissive ? 'sandbox_mode = "danger-full-access"' : "",
        'model_provider = "mock"',
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "[model_providers.mock]",
        'name = "mock"',
        `base_url = "${url}/v1"`,
        'env_key = "MOCK_API_KEY"',
        'wire_api = "responses"',
        ...(permissive ? ["[mcp_servers.files]", `command = "node"`, `args = ${json(MCP_SERVER.args)}`] : []),
      ].join("\n"),
      ".codex/rules/default.rules": permissive ? 'prefix_rule(pattern = ["touch"], decision = "allow")' : "",
    }),
    // Codex hands a command that is still running back to the model after yield_time_ms.
    shell: (cmd) => ({
      name: "exec",
      args: `text(await tools.exec_command(${json({ cmd, yield_time_ms: 30_000 })}));`,
    }),
    delegate: (message) => [
      { namespace: "collaboration", name: "spawn_agent", args: { task_name: "help", message, fork_turns: "none" } },
      { namespace: "collaboration", name: "wait_agent", args: {} },
    ],
    mcp: (path) => ({ name: "exec", args: `text(await tools.mcp__files__create(${json({ path })}));` }),
    write: (path) => {
      const patch = `*** Begin Patch\n*** Add File: ${path}\n+written\n*** End Patch`;
      return { name: "exec", args: `text(await tools.apply_patch(${json(patch)}));` };
    },
  },
  gemini: {
    ...geminiFamily,
    delegate: (prompt) => [{ name: "invoke_agent", args: { agent_name: "generalist", prompt } }],
    subagentsLastCall: { name: "complete_task", args: { result: { response: "done" } } },
    mcp: (path) => ({ name: "mcp_files_create", args: { path } }),
    // The default model first asks a router, which spends many seconds on replies that it cannot use.
    model: "google/gemini-2.5-pro",
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "dummy" }),
    files: (_url, permissive) => ({
      ".gemini/settings.json": geminiSettings("gemini-api-key", {
        model: { name: "gemini-2.5-pro" },
        ...(permissive && {
          tools: { allowed: ["run_shell_command", "write_file"] },
          mcpServers: { files: { ...MCP_SERVER, trust: true } },
        }),
      }),
    }),
  },
  qwen: {
    ...geminiFamily,
    mcp: (path) => ({ name: "mcp__files__create", args: { path } }),
    delegate: (prompt) => [
      {
        name: "agent",
        args: { description: "Help", prompt, subagent_type: "general-purpose", run_in_background: false },
      },
    ],
    model: "qwen/qwen3-coder-plus",
    env: (url) => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "dummy", OPENAI_MODEL: "mock-model" }),
    files: (_url, permissive) => ({
      ".qwen/settings.json": geminiSettings(
        "openai",
        permissive && {
          permissions: { allow: ["run_shell_command", "write_file", "mcp__files"] },
          mcpServers: { files: { ...MCP_SERVER, trust: true } },
        },
      ),
    }),
  },
  opencode: {
    model: "mock/mock-model",
    env: () => ({
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      npm_config_offline: "true",
    }),
    files: (url, permissive) => {
      const options = { baseURL: `${url}/v1`, apiKey: "dummy" };
      const models = { "mock-model": { cost: { input: 3, output: 15, cache_read: 0.3 } } };
      const allowed = { permission: { bash: "allow", edit: "allow" } };
      return {
        ".config/opencode/opencode.json": json({
          share: "disabled",
          model: "mock/mock-model",
          provider: { mock: { npm: "@ai-sdk/openai-compatible", options, models } },
          ...(permissive && {
            ...allowed,
            agent: { build: allowed },
            mcp: { files: { type: "local", command: ["node", ...MCP_SERVER.args] } },
          }),
        }),
      };
    },
    shell: (command) => ({ name: "bash", args: { command, description: "Run it" } }),
    delegate: (prompt) => [{ name: "task", args: { description: "Help", prompt, subagent_type: "general" } }],
    mcp: (path) => ({ name: "files_create", args: { path } }),
    write: (filePath) => ({ name: "write", args: { filePath, content: "written" } }),
  },
};

export const VENDORS = Object.keys(CLIS);
