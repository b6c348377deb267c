import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { locateEngine } from "../../src/supervisor/command.js";
import { loadEngines } from "../../src/supervisor/engines.js";
import { createSandbox } from "../support/index.js";

const MINE = { command: "my-agent", args: ["https://example.test//é"] };
const CLEAN = JSON.stringify({ mine: MINE }, null, 2);

function fileWith(content) {
  const file = join(createSandbox().dir, "engines.json");
  writeFileSync(file, content);
  return file;
}

test("the variable is laid over the built-in engines, and the file over both", () => {
  const json = JSON.stringify({ gemini: { command: "from-variable" }, mine: { command: "hidden", env: { A: "1" } } });
  const engines = loadEngines({ json, file: fileWith(CLEAN) });
  expect([...engines.keys()]).toEqual([
    "claude",
    "codex",
    "gemini",
    "opencode",
    "qwen",
    "copilot",
    "cline",
    "kilo",
    "pi",
    "demo",
    "mine",
  ]);
  expect([engines.get("gemini"), engines.get("mine")]).toEqual([{ command: "from-variable" }, MINE]);
});

test("an engine's providerAdapter is ignored", () => {
  const json = JSON.stringify({ mine: { ...MINE, providerAdapter: { kind: "raw" } } });
  expect(loadEngines({ json }).get("mine")).toEqual(MINE);
});

test.each([
  ["a byte-order mark", `\uFEFF${CLEAN}`],
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["comments", `// mine\r\n/* all of them */${CLEAN} // end`],
  ["trailing commas", CLEAN.replace("]", "],").replace(/}$/, ",}")],
])("a table with %s reads like a clean one", (_, text) => {
  expect(loadEngines({ file: fileWith(text) }).get("mine")).toEqual(MINE);
  expect(loadEngines({ json: text }).get("mine")).toEqual(MINE);
});

test.each([
  ['{\r\n"a": {"command": "x"}\r\n"b": {"env": {"KEY": "hush"}}}', /line 3, column 1: comma expected$/],
  ["", /line 1, column 1: value expected$/],
  ["[]", /must be object$/],
  ['{"a": {}}', /a.command is required$/],
  ['{"a": {"command": "x", "args": [1]}}', /a.args.0 must be string$/],
  ['{"a": {"command": "x", "arg": []}}', /a.arg is not a known field$/],
  ['{"__proto__": {"command": 7}}', /__proto__.command must be string$/],
])("%j is refused with its source and the place", (text, message) => {
  const file = fileWith(text);
  for (const expected of [file, message]) expect(() => loadEngines({ file })).toThrow(expected);
  for (const expected of ["MY_VARIABLE", message]) {
    expect(() => loadEngines({ json: text, jsonSource: "MY_VARIABLE" })).toThrow(expected);
  }
});

test("a file that is missing or is not UTF-8 is refused by name", () => {
  const file = fileWith(Buffer.from(`\uFEFF${CLEAN}`, "utf16le"));
  expect(() => loadEngines({ file })).toThrow(`${file} is not UTF-8`);
  expect(() => loadEngines({ file: `${file}.gone` })).toThrow(`cannot read the engines file ${file}.gone`);
});

test("the names of Object's own members are names like any other", () => {
  const engines = loadEngines({ json: '{"__proto__": {"command": "a"}, "constructor": {"command": "b"}}' });
  const commands = ["__proto__", "constructor", "toString", "command"].map((name) => engines.get(name)?.command);
  expect(commands).toEqual(["a", "b", undefined, undefined]);
});

test("a missing built-in engine names its command, the PATH and the package", () => {
  const { cwd } = createSandbox();
  const codex = loadEngines().get("codex");
  const { problem } = locateEngine("codex", codex, { PATH: cwd });
  for (const part of ["command codex-acp", cwd, "npm install -g @agentclientprotocol/codex-acp"]) {
    expect(problem).toContain(part);
  }
  writeFileSync(join(cwd, "codex-acp"), "", { mode: 0o755 });
  expect(locateEngine("codex", codex, { PATH: cwd })).toEqual({ path: join(cwd, "codex-acp") });
});
