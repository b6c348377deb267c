// The real agents: the version that is tested, and how to point each at a model on loopback and at nothing else.
import { join } from "node:path";

const API_KEY = "not-a-real-key";
const OPENCODE_MODEL = { tool_call: true, cost: { input: 3, output: 15 }, limit: { context: 200_000, output: 4096 } };
const json = (value) => JSON.stringify(value, null, 2);
const switchedOn = (...names) => Object.fromEntries(names.map((name) => [name, "1"]));

/** By built-in engine. `configure` gives environment variables, and files to write under the home directory. */
export const CATALOG = {
  claude: {
    package: "@agentclientprotocol/claude-agent-acp",
    version: "0.101.0",
    protocolVersions: [1, 2],
    configure: (modelUrl, home) => ({
      env: {
        ANTHROPIC_API_KEY: API_KEY,
        ANTHROPIC_BASE_URL: modelUrl,
        CLAUDE_CODE_TMPDIR: join(home, "tmp"),
        ...switchedOn(
          "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS",
          "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
          "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
          "DISABLE_AUTOUPDATER",
          "DISABLE_ERROR_REPORTING",
          "DISABLE_GROWTHBOOK",
          "DISABLE_TELEMETRY",
        ),
      },
      files: { ".claude/settings.json": json({ permissions: { defaultMode: "default" } }) },
    }),
  },

  codex: {
    package: "@agentclientprotocol/codex-acp",
    version: "2.13.0",
    protocolVersions: [1, 2],
    configure: (modelUrl, home) => ({
      // In read-only mode it asks before any command that writes.
      env: { CODEX_HOME: join(home, ".codex"), INITIAL_AGENT_MODE: "read-only", SCRIPTED_MODEL_KEY: API_KEY },
      files: {
        ".codex/config.toml": `
          model = "gpt-5.5"
          model_provider = "scripted"
          model_providers.scripted = { name = "Scripted", wire_api = "responses", base_url = "${modelUrl}/v1", env_key = "SCRIPTED_MODEL_KEY" }
          cli_auth_credentials_store = "file"
          check_for_update_on_startup = false
          web_search = "disabled"
          analytics.enabled = false
          feedback.enabled = false
          otel.metrics_exporter = "none"
          features.api_key_model_discovery = false
          features.apps = false
          features.daemon_auto_start = false
          features.enable_request_compression = false
          features.in_app_updates = false
          features.plugins = false
          features.remote_plugin = false
          features.shell_snapshot = false
          features.skill_mcp_dependency_install = false
        `,
      },
    }),
  },

  gemini: {
    package: "@google/gemini-cli",
    version: "0.72.0",
    protocolVersions: [1],
    configure: (modelUrl) => ({
      env: {
        GEMINI_API_KEY: API_KEY,
        GEMINI_CLI_TRUST_WORKSPACE: "true",
        GEMINI_FORCE_FILE_STORAGE: "true",
        GEMINI_MODEL: "gemini-2.5-flash",
        GEMINI_TELEMETRY_ENABLED: "false",
        GOOGLE_GEMINI_BASE_URL: modelUrl,
      },
      files: {
        ".gemini/settings.json": json({
          security: { auth: { selectedType: "gemini-api-key" } },
          general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
          privacy: { usageStatisticsEnabled: false },
          telemetry: { enabled: false },
          // It would download ripgrep.
          tools: { useRipgrep: false },
        }),
      },
    }),
  },

  opencode: {
    package: "opencode-ai",
    version: "1.19.5",
    protocolVersions: [1],
    // The link in .bin works only after an install script, and none is run.
    binDirectory: `opencode-${process.platform}-${process.arch}/bin`,
    configure: (modelUrl) => ({
      env: {
        npm_config_offline: "true",
        npm_config_registry: modelUrl,
        ...switchedOn(
          "OPENCODE_DISABLE_AUTOUPDATE",
          "OPENCODE_DISABLE_CLAUDE_CODE",
          "OPENCODE_DISABLE_DEFAULT_PLUGINS",
          "OPENCODE_DISABLE_EXTERNAL_SKILLS",
          "OPENCODE_DISABLE_LSP_DOWNLOAD",
          "OPENCODE_DISABLE_MODELS_FETCH",
          "OPENCODE_DISABLE_PROJECT_CONFIG",
          "OPENCODE_PURE",
        ),
      },
      files: {
        ".config/opencode/opencode.json": json({
          enabled_providers: ["scripted"],
          provider: {
            scripted: {
              npm: "@ai-sdk/openai-compatible",
              options: { apiKey: API_KEY, baseURL: `${modelUrl}/v1` },
              models: { model: OPENCODE_MODEL, second: OPENCODE_MODEL, third: OPENCODE_MODEL },
            },
          },
          model: "scripted/model",
          small_model: "scripted/model",
          permission: { bash: "ask" },
          autoupdate: false,
          share: "disabled",
        }),
        // With these two it takes its plugin package for installed, and does not fetch it.
        ".config/opencode/node_modules/.keep": "",
        ".config/opencode/package-lock.json": json({
          packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
        }),
      },
    }),
  },
};

/** The agents that ACP_TEST_AGENTS names, separated by commas; all of them by default. */
export function selectedAgents() {
  const known = Object.keys(CATALOG);
  const names = process.env.ACP_TEST_AGENTS ? process.env.ACP_TEST_AGENTS.split(",") : known;
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`unknown agent "${unknown}"; the agents are ${known.join(", ")}`);
  return names;
}
