import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { HAS_BZIP2, tar, tarBz2, tarGz, zip } from "./archives.js";
import { agentScript, closedUrl, Registry, sha256 } from "./registry.js";

const AGENT = { path: "agent", content: agentScript() };
const FORMATS = [["zip", zip], ["tar.gz", tarGz], ...(HAS_BZIP2 ? [["tar.bz2", tarBz2]] : [])];

describe.each(FORMATS)("a %s", (_, pack) => {
  test("becomes an engine, with its links and its executable files", async () => {
    const registry = await Registry.open();
    const archive = pack([
      { path: "app/bin/agent", symlink: "../lib/current" },
      { path: "app/lib/current", symlink: "agent-1" },
      { path: "app/lib/agent-1", content: agentScript("packed") },
      { path: "app/lib/helper", content: "x".repeat(300_000), mode: 0o4777 },
      { path: "app/empty/" },
      { path: "app/dangling", symlink: "nowhere" },
    ]);
    registry.publishBinary(archive, { cmd: "./app/bin/agent" });
    const added = await registry.add();
    expect(added).toMatchObject({ engine: "acme", distribution: "binary", sha256: sha256(archive), stderr: "" });
    expect(await registry.variable()).toBe("packed");
    const { mode, size } = statSync(join(dirname(added.command), "../lib/helper"));
    expect([mode & 0o7122, size]).toEqual([0o100, 300_000]);
    expect(registry.stored("files")).toHaveLength(1);
  });

  test("that leaves its folder writes nothing anywhere", async () => {
    const registry = await Registry.open();
    const { dir } = registry.box;
    for (const [entries, cause] of [
      [[{ path: "../../../../escaped" }], /leads out|invalid relative path/],
      [[{ path: "a\\..\\..\\..\\..\\..\\escaped" }], /leads out|invalid relative path/],
      [[{ path: join(dir, "escaped") }], /leads out|absolute path/],
      [[{ path: "out", symlink: dir }, { path: "out/escaped" }], /link "out" leads out/],
      [[{ path: "out", symlink: "../../../.." }, { path: "out/escaped" }], /link "out" leads out/],
      [
        [
          { path: "a/up", symlink: ".." },
          { path: "out", symlink: "a/up/.." },
        ],
        /link "out" leads out/,
      ],
      [[{ path: "a/up", symlink: ".." }, { path: "out", symlink: "a/up/.." }, { path: "out/escaped" }], /EEXIST/],
    ]) {
      registry.publishBinary(pack([AGENT, ...entries]));
      expect(await registry.refusal()).toMatch(cause);
      expect(existsSync(join(dir, "escaped"))).toBe(false);
    }
  });

  test("that is truncated or damaged is refused, though it has no digest", async () => {
    const registry = await Registry.open();
    const whole = pack([
      AGENT,
      { path: "filler", content: Array.from({ length: 999 }, (_, n) => sha256(`${n}`)).join() },
    ]);
    const middle = whole.length >> 1;
    for (const archive of [whole.subarray(0, middle), Buffer.from(whole).fill(7, middle, middle + 4)]) {
      registry.publishBinary(archive, { sha256: undefined });
      expect(await registry.refusal()).toMatch(/cannot unpack http:\S+: \w/);
    }
  });
});

test("a bare program gets its arguments and variables, and a missing digest is told", async () => {
  const registry = await Registry.open();
  registry.publishBinary(agentScript(), { sha256: undefined, env: { COLOUR: "teal" } });
  expect(await registry.add()).toMatchObject({ sha256: null, stderr: expect.stringContaining("gives no sha256") });
  expect(await registry.variable("COLOUR")).toBe("teal");
});

test("a redirect is followed, a digest may be in upper case, and a hard link is kept", async () => {
  const registry = await Registry.open();
  const archive = tarGz([
    { ...AGENT, path: "./real" },
    { path: "./agent", hardlink: "./real" },
  ]);
  registry.routes.set("/moved", archive);
  const redirect = (response) => response.writeHead(302, { location: "/moved" }).end();
  registry.publishBinary(redirect, { sha256: sha256(archive).toUpperCase() });
  expect(readFileSync((await registry.add()).command, "utf8")).toBe(AGENT.content);
});

const begin = (response, length, then) =>
  response.writeHead(200, { "content-length": length }).write("#!/bin/sh", then);

test.each([
  [
    "a wrong digest",
    agentScript(),
    { sha256: "0".repeat(64) },
    `is ${sha256(agentScript())}, but the registry gives 000`,
  ],
  ["a malformed digest", agentScript(), { sha256: "" }, '"sha256" in the registry must be 64'],
  ["a download cut short", (response) => begin(response, 99, () => response.destroy()), {}, "was cut short"],
  ["a download that is too large", (response) => begin(response, 2 ** 40), {}, "larger than the limit of 2048 MiB"],
  ["a missing download", (response) => response.writeHead(404).end(), {}, "HTTP 404"],
  ["an error page", "<html>Sign in to the network</html>", {}, "is not a zip, a tar.gz, a tar.bz2 or a program"],
  ["a gzip that holds no tar", gzipSync(agentScript().repeat(50)), {}, "cannot unpack"],
  ["a tar that ends within a file", gzipSync(tar([AGENT]).subarray(0, 520)), {}, "Truncated input"],
  ["a file that is too large", tarGz([{ ...AGENT, size: 5 * 2 ** 30 }]), {}, "more than the limit of 4096 MiB"],
  ["a device", tarGz([AGENT, { path: "pipe", type: "FIFO" }]), {}, '"pipe" is a FIFO'],
  ["a hard link that leads out", tarGz([{ path: "agent", hardlink: "../x" }]), {}, 'link "agent" leads out'],
  ["a cmd that is not in the archive", tarGz([AGENT]), { cmd: "other" }, 'has no file "other"'],
  ["a cmd that leads out", agentScript(), { cmd: "bin/../../agent" }, "must be a path inside the agent's folder"],
  ["an absolute cmd", agentScript(), { cmd: "C:\\agent.exe" }, "must be a path inside the agent's folder"],
  ["an id that leads out", agentScript(), { id: "../acme" }, '"id" in the registry must be lower-case'],
  ["an archive that is no web address", "", { archive: "file:///agent" }, "must be an http or https URL"],
  ["arguments that are no list", agentScript(), { args: "--acp" }, '"args" in the registry must be a list'],
  ["a variable that is no text", agentScript(), { env: { A: 1 } }, '"env" in the registry must be an object'],
])("%s installs nothing, and is named", async (_, body, fields, cause) => {
  const registry = await Registry.open();
  registry.publishBinary(body, fields);
  expect(await registry.refusal({ id: fields.id })).toContain(cause);
});

test("a download that stalls is given up, before its first byte or after", async () => {
  const registry = await Registry.open();
  for (const stall of [() => {}, (response) => begin(response, 99)]) {
    registry.publishBinary(stall);
    // From a file, so that a slow machine cannot make the index stall instead.
    const file = join(registry.box.dir, "registry.json");
    writeFileSync(file, `\uFEFF${JSON.stringify(registry.index())}`);
    expect(await registry.refusal({ flags: [`--registry=${file}`, "--timeout=300ms"] })).toContain("stalled");
  }
});

describe("the index", () => {
  test("gives the choices for an unknown id, and its text stays text", async () => {
    const registry = await Registry.open();
    for (const id of ["zeta", "alpha", "Beta ", "evil\x1b[2J"]) registry.publishBinary("", { id });
    expect(await registry.refusal({ id: "beta" })).toBe(
      'acp-runtime: the registry has no agent "beta"; it has "Beta ", "evil\\u001b[2J", alpha, zeta\n',
    );
    registry.publishBinary("", { version: "1\x1b]0;title\x07\nInstalled acme\x9b2J" });
    expect(await registry.refusal()).toMatch(/^acp-runtime: [ -~]+"version"[ -~]+\n$/);
  });

  test("may be named by a file: URL", async () => {
    const registry = await Registry.open();
    registry.publishBinary(agentScript());
    const file = join(registry.box.dir, "our agents.json");
    const flags = [`--registry=${pathToFileURL(file)}`];
    expect(await registry.refusal({ flags })).toContain("cannot read the registry file:");
    writeFileSync(file, JSON.stringify(registry.index()));
    await registry.add({ flags });
  });

  test("or a download that no network reaches is named", async () => {
    const registry = await Registry.open();
    const url = `${await closedUrl()}/file`;
    registry.publishBinary("", { archive: url });
    for (const flags of [[], [`--registry=${url}`]]) {
      expect(await registry.refusal({ flags })).toContain(`cannot reach ${url}: connect ECONNREFUSED`);
    }
  });

  test("says what keeps an agent from this machine", async () => {
    const registry = await Registry.open();
    registry.publish({ binary: { "plan9-mips": {} }, npx: { package: "acme@1.0.0" }, uvx: { package: "acme" } });
    const message = await registry.refusal({ env: { PATH: registry.box.home } });
    expect(message).toMatch(/no binary for \w+-\w+, and its npx package needs npm.*needs uv, which is not on the PATH/);
  });

  function endless(response) {
    const more = () => response.write(" ".repeat(2 ** 20), (error) => error || more());
    more();
  }

  test.each([
    ["is no JSON", "{\n  oops", "is not valid JSON: line 2"],
    ["has no agents", "[]", 'no list of "agents"'],
    ["has an id twice", '{"agents": [{"id": "acme"}, null, {"id": "acme"}]}', "more than one agent"],
    ["has no end", endless, "larger than the limit of 8 MiB"],
    ["cannot be reached", (response) => response.destroy(), "cannot reach http://127.0.0.1"],
  ])("that %s is named", async (_, body, cause) => {
    const registry = await Registry.open();
    registry.routes.set("/registry.json", body);
    expect(await registry.refusal()).toContain(cause);
  });
});
