// The real agents: the version that is tested, and how to point each at a model on loopback and at nothing else.
import { join } from "node:path";

const API_KEY = "not-a-real-key";
const OPENCODE_MODEL = { tool_call: true, cost: { input: 3, output: 15 }, limit: { context: 200_000, output: 4096 } };
const json = (value) => JSON.stringify(value, null, 2);
const switchedOn = (...names) => Object.fromEntries(names.map((name) => [name, "1"]));

const withoutNpm = (modelUrl) => ({ npm_config_offline: "true", npm_config_registry: modelUrl });

/** Kilo is a fork of OpenCode, with the same settings under its own name. */
const likeOpenCode = (name, pluginPackage, env) => (modelUrl) => ({
  env: {
    ...env,
    ...withoutNpm(modelUrl),
    ...switchedOn(
      ...[
        "DISABLE_AUTOUPDATE",
        "DISABLE_CLAUDE_CODE",
        "DISABLE_DEFAULT_PLUGINS",
        "DISABLE_EXTERNAL_SKILLS",
        "DISABLE_LSP_DOWNLOAD",
        "DISABLE_MODELS_FETCH",
        "DISABLE_PROJECT_CONFIG",
        "PURE",
      ].map((setting) => `${name.toUpperCase()}_${setting}`),
    ),
  },
  files: {
    [`.config/${name}/${name}.json`]: json({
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
    [`.config/${name}/node_modules/.keep`]: "",
    [`.config/${name}/package-lock.json`]: json({ packages: { "": { dependencies: { [pluginPackage]: "*" } } } }),
  },
});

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
    configure: likeOpenCode("opencode", "@opencode-ai/plugin"),
  },

  qwen: {
    package: "@qwen-code/qwen-code",
    version: "0.24.4",
    protocolVersions: [1],
    needsNode22: true,
    configure: (modelUrl) => ({
      env: { OPENAI_API_KEY: API_KEY, OPENAI_BASE_URL: `${modelUrl}/v1`, OPENAI_MODEL: "model" },
      files: {
        ".qwen/settings.json": json({
          security: { auth: { selectedType: "openai" } },
          general: { enableAutoUpdate: false },
          privacy: { usageStatisticsEnabled: false },
          telemetry: { enabled: false },
          tools: { approvalMode: "default" },
          memory: { enableManagedAutoMemory: false },
        }),
      },
    }),
  },

  copilot: {
    package: "@github/copilot",
    version: "1.0.102",
    protocolVersions: [1],
    configure: (modelUrl) => ({
      env: {
        COPILOT_AUTO_UPDATE: "false",
        COPILOT_MODEL: "model",
        COPILOT_OFFLINE: "true",
        COPILOT_PROVIDER_API_KEY: API_KEY,
        COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
      },
      files: {},
    }),
  },

  cline: {
    package: "cline",
    version: "3.0.76",
    protocolVersions: [1],
    configure: (modelUrl) => ({
      env: {
        CLINE_API_BASE_URL: modelUrl,
        CLINE_API_KEY: API_KEY,
        CLINE_MODEL: "model",
        CLINE_PROVIDER: "openai-compatible",
        ...switchedOn("CLINE_NO_AUTO_UPDATE", "CLINE_TELEMETRY_DISABLED"),
      },
      files: {
        ".cline/data/settings/providers.json": json({
          version: 1,
          lastUsedProvider: "openai-compatible",
          providers: {
            "openai-compatible": {
              settings: { provider: "openai-compatible", apiKey: API_KEY, model: "model", baseUrl: `${modelUrl}/v1` },
              updatedAt: "2026-01-01T00:00:00.000Z",
              tokenSource: "manual",
            },
          },
        }),
      },
    }),
  },

  kilo: {
    package: `@kilocode/cli-${process.platform}-${process.arch}`,
    version: "7.7.9",
    protocolVersions: [1],
    binDirectory: `@kilocode/cli-${process.platform}-${process.arch}/bin`,
    configure: likeOpenCode("kilo", "@kilocode/plugin", {
      KILO_TELEMETRY_LEVEL: "off",
      ...switchedOn(
        "KILO_DISABLE_CODEBASE_INDEXING",
        "KILO_DISABLE_PRESENCE",
        "KILO_DISABLE_SESSION_INGEST",
        "KILO_DISABLE_SHARE",
      ),
    }),
  },

  pi: {
    package: "pi-acp",
    version: "0.0.34",
    alongWith: ["@earendil-works/pi-coding-agent@1.10.0"],
    protocolVersions: [1],
    needsNode22: true,
    configure: (modelUrl) => ({
      env: { ...withoutNpm(modelUrl), ...switchedOn("PI_OFFLINE", "PI_SKIP_VERSION_CHECK") },
      files: {
        ".pi/agent/settings.json": json({ defaultProvider: "scripted", defaultModel: "model", quietStartup: true }),
        ".pi/agent/models.json": json({
          providers: {
            scripted: {
              api: "openai-completions",
              apiKey: API_KEY,
              baseUrl: `${modelUrl}/v1`,
              models: [{ id: "model" }],
            },
          },
        }),
      },
    }),
  },
};

/** The path of a Node of version 22 or later, if there is one. */
export const NODE_22 =
  process.env.ACP_TEST_NODE_22 || (Number.parseInt(process.versions.node, 10) >= 22 ? process.execPath : undefined);

export const lacksItsNode = (name) => CATALOG[name].needsNode22 && !NODE_22;

/** The agents that ACP_TEST_AGENTS names, separated by commas; by default, all that can run here. */
export function selectedAgents() {
  const known = Object.keys(CATALOG);
  if (!process.env.ACP_TEST_AGENTS) return known.filter((name) => !lacksItsNode(name));
  const names = process.env.ACP_TEST_AGENTS.split(",");
  for (const name of names) {
    if (!known.includes(name)) throw new Error(`unknown agent "${name}"; the agents are ${known.join(", ")}`);
    if (lacksItsNode(name)) throw new Error(`${name} needs Node 22: run on it, or name one in ACP_TEST_NODE_22`);
  }
  return names;
}
