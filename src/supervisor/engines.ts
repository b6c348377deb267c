import { readFileSync } from "node:fs";
import { join } from "node:path";
import { getNodeValue, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { commandLineOf } from "../packaging/own-files.js";
import { messageOf } from "../protocol/errors.js";
import type { Engine, EngineTable } from "../protocol/generated/types.js";
import { engineTable } from "../protocol/generated/validators.js";
import { asObject } from "../protocol/json.js";
import { describeViolation } from "../protocol/validate.js";
import type { Installs, Manifest } from "./installs.js";

export interface KnownEngine extends Engine {
  /** The npm package that brings the command of a built-in engine. */
  npmPackage?: string;
  isBuiltIn?: true;
  /** Of an engine that `engines add` has installed. */
  manifest?: Manifest;
}

export type Engines = ReadonlyMap<string, KnownEngine>;

function demoEngine(): KnownEngine {
  const [command, ...args] = commandLineOf("demo-agent");
  return { command, args, ...(process.versions.electron && { env: { ELECTRON_RUN_AS_NODE: "1" } }) };
}

/** Without this flag Cline runs every tool unasked. */
const CLINE_ASKS = ["--auto-approve", "false"] as const;

const builtInEngines = (): Record<string, KnownEngine> => ({
  claude: { command: "claude-agent-acp", npmPackage: "@agentclientprotocol/claude-agent-acp" },
  codex: { command: "codex-acp", npmPackage: "@agentclientprotocol/codex-acp" },
  gemini: { command: "gemini", args: ["--acp"], npmPackage: "@google/gemini-cli" },
  opencode: { command: "opencode", args: ["acp"], npmPackage: "opencode-ai" },
  qwen: { command: "qwen", args: ["--acp"], npmPackage: "@qwen-code/qwen-code" },
  copilot: { command: "copilot", args: ["--acp"], npmPackage: "@github/copilot" },
  cline: { command: "cline", args: ["--acp", ...CLINE_ASKS], npmPackage: "cline" },
  kilo: { command: "kilo", args: ["acp"], npmPackage: "@kilocode/cli" },
  // The first package is an adapter, which runs the second.
  pi: { command: "pi-acp", npmPackage: "pi-acp @earendil-works/pi-coding-agent" },
  demo: demoEngine(),
});

/** Says where and what, and quotes nothing: a table may hold keys. */
function describeSyntaxError(text: string, { error, offset }: ParseError): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  const problem = printParseErrorCode(error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}: ${problem}`;
}

/** JSON as people save it, with comments and trailing commas. */
export function parseJsonFile(text: string, source: string): unknown {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0]) throw new Error(`${source} is not valid JSON: ${describeSyntaxError(text, errors[0])}`);
  // Unlike jsonc-parser's `parse`, this makes objects without a prototype, in which `__proto__` is a name like any other.
  return tree && getNodeValue(tree);
}

function parseTable(text: string, source: string): EngineTable {
  const table = parseJsonFile(text, source);
  // Clients of alwith-runtime-v1 set this field, which means nothing here.
  for (const engine of Object.values(asObject(table))) delete asObject(engine).providerAdapter;
  if (!engineTable(table)) throw new Error(`${source} is not a valid engine table: ${describeViolation(engineTable)}`);
  return table as EngineTable;
}

function readTable(file: string): EngineTable {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new Error(`cannot read the engines file ${file}: ${messageOf(error)}`);
  }
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`the engines file ${file} is not UTF-8 text; save it as UTF-8`);
  }
  return parseTable(text, `the engines file ${file}`);
}

export interface EngineSources {
  file?: string | undefined;
  json?: string | undefined;
  /** The variable that `json` came from, for messages. */
  jsonSource?: string | undefined;
}

/** The engines of `json`, then those of `file`. A later entry replaces an earlier one whole. */
export function configuredEngines({ file, json, jsonSource = "the engines setting" }: EngineSources): Engines {
  const tables = [
    json === undefined ? {} : parseTable(json.replace(/^\uFEFF/, ""), jsonSource),
    file === undefined ? {} : readTable(file),
  ];
  return new Map(tables.flatMap((table) => Object.entries(table)));
}

/** The configured engines, laid over the built-in ones. */
export function loadEngines(sources: EngineSources = {}): Engines {
  const engines = new Map<string, KnownEngine>();
  for (const [name, engine] of Object.entries(builtInEngines())) engines.set(name, { ...engine, isBuiltIn: true });
  return new Map([...engines, ...configuredEngines(sources)]);
}

/** Installing Cline over the built-in engine must not switch its approvals off by saying nothing of them. */
function argsOfInstalled(id: string, { args = [] }: Engine): string[] {
  const isUndecided = id === "cline" && !args.some((arg) => arg.split("=")[0] === CLINE_ASKS[0]);
  return isUndecided ? [...args, ...CLINE_ASKS] : args;
}

/** Adds the agents that are installed now. One replaces a built-in engine of its name, but never a configured one. */
export function withInstalled(engines: Engines, installs: Installs): Engines {
  const all = new Map(engines);
  for (const [id, manifest] of installs.read().manifests) {
    if (all.has(id) && !all.get(id)?.isBuiltIn) continue;
    const command = join(installs.files, manifest.folder, manifest.engine.command);
    all.set(id, { ...manifest.engine, command, args: argsOfInstalled(id, manifest.engine), manifest });
  }
  return all;
}
