import { expect, test } from "vitest";
import { hasMcpSecrets, redact } from "../../src/protocol/redact.js";

const serversWith = (args) => [{ name: "tool", command: "npx", args, env: [] }];
const opening = (params) => ({ id: 1, method: "session/new", params });

test.each([
  [["postgresql://me:SECRET@localhost/db"], ["postgresql://[redacted]@localhost/db"]],
  [["mysql://me:SEC/RET@x@localhost/db"], ["mysql://[redacted]@localhost/db"]],
  [["redis://:SECRET@localhost:6379"], ["redis://[redacted]@localhost:6379"]],
  [["postgres://localhost/db?password=SECRET&ssl=1"], ["postgres://localhost/db?password=[redacted]&ssl=1"]],
  [["--from=git+https://SECRET@host.invalid/a"], ["--from=git+https://[redacted]@host.invalid/a"]],
  [["https://host.invalid/mcp?k=SECRET"], ["https://host.invalid/mcp?[redacted]"]],
  [
    ["--header", "X-Team: SECRET", "-H", "A:SECRET"],
    ["--header", "X-Team: [redacted]", "-H", "A:[redacted]"],
  ],
  [["--header=X-Team: SECRET"], ["--header=X-Team: [redacted]"]],
  [
    ["Authorization: Bearer SECRET", "Authorization:Bearer SECRET"],
    ["Authorization: [redacted]", "Authorization:[redacted]"],
  ],
  [
    ["--token", "SECRET", "--apiKey=SEC RET", "."],
    ["--token", "[redacted]", "--apiKey=[redacted]", "."],
  ],
  [
    ["-e", "ACME=SECRET", "--env=PGPASSWORD=SECRET"],
    ["-e", "ACME=[redacted]", "--env=PGPASSWORD=[redacted]"],
  ],
  [
    ["--user", "me:SECRET"],
    ["--user", "[redacted]"],
  ],
  [["Server=db;Password=SECRET;Ssl=on"], ["Server=db;Password=[redacted];Ssl=on"]],
  [['{"a":{"apiKey":"SEC\\"RET"},"b":1}'], ['{"a":{"apiKey":"[redacted]"},"b":1}']],
  [
    ["-c", "cd /a && API_KEY=SECRET tool --token 'SEC RET' -v"],
    ["-c", "cd /a && API_KEY=[redacted] tool --token '[redacted]' -v"],
  ],
  [["ghp_SECRETSECRETSECRET"], ["[redacted]"]],
])("the arguments %j lose their secrets", (args, stored) => {
  const message = opening({ mcpServers: serversWith(args) });
  const sent = structuredClone(message);
  expect(redact(message).message.params.mcpServers).toEqual(serversWith(stored));
  expect(message).toEqual(sent);
  expect(hasMcpSecrets(message.params.mcpServers)).toBe(true);
});

test.each([
  [["-y", "@modelcontextprotocol/server-filesystem@1.2.0", "/home/me/keys", "C:\\secret"]],
  [["--port", "8080", "--mode=read-only", "--max-tokens", "100", "--token-file", "/run/token", "--keyword", "a"]],
  [["--no-auth", "/srv", "--auth", "--verbose", "-H", "localhost:80"]],
  [["run", "-e", "GITHUB_TOKEN", "-e", "LOG_LEVEL=debug", "-u", "1000:1000", "-v", "/a:/b", "acme/auth:latest"]],
  [["postgresql://me@localhost:5432/db?sslmode=require", "ssh://git@host.invalid/a", "http://localhost:3000/@a/b"]],
  [['{"depth":3,"keys":["a"]}', "the key to it", 7, null]],
])("the arguments %j hold no secret", (args) => {
  expect(redact(opening({ mcpServers: serversWith(args) }))).toBeUndefined();
  expect(hasMcpSecrets(serversWith(args))).toBe(false);
});

test("variables, headers and servers under _meta are hidden at any depth, and nothing else there", () => {
  const meta = (value) => ({
    env: "staging",
    acme: [{ model: "large", env: { A: value }, gateway: { headers: [{ name: "B", value }] } }],
    options: { mcpServers: { db: { args: ["--token", value], oauth: { clientSecret: value } } } },
  });
  const forms = (value) => [
    opening({ cwd: "/", mcpServers: [], _meta: meta(value) }),
    { result: { _meta: meta(value) } },
    { method: "session/update", params: { update: { _meta: meta(value) } } },
    { method: "session/prompt", params: { prompt: [{ type: "text", text: "hi", _meta: meta(value) }] } },
  ];
  expect(forms("SECRET").map((message) => redact(message).message)).toEqual(forms("[redacted]"));
  expect(redact(opening({ _meta: { env: { PIN: 123456 } } })).secrets).toEqual(["123456"]);
  expect(redact(opening({ _meta: { env: {}, headers: [], model: "large" } }))).toBeUndefined();
});

test("a password is also known without the rest of its URL, for masking in logs", () => {
  expect(redact(opening({ mcpServers: serversWith(["db://me:SECRET@host"]) })).secrets).toContain("SECRET");
});

test("very long arguments are read to their end", () => {
  const args = ["a", "a:", "a://", "-a=", "key=' ", "A_", " ", "&", "?"].map(
    (unit) => `${unit.repeat(200_000)} token=SECRET`,
  );
  expect(JSON.stringify(redact(opening({ mcpServers: serversWith(args) })).message)).not.toContain("SECRET");
});

const KEY = "sk-0123456789abcdefghij";

test.each([
  [{ mcpServers: [{ args: ["--headers", "X-API-Key", "hunter2"] }] }],
  [{ mcpServers: [{ args: ["--env", "API_KEY", "hunter2"] }] }],
  [{ mcpServers: [{ args: ["run", "mcp-proxy", "-e", "API_KEY", "hunter2"] }] }],
  [{ mcpServers: [{ args: ["--api-keys", "hunter2"] }] }],
  [{ mcpServers: [{ url: `https://example.test/${KEY}/sse`, args: [`https://example.test/${KEY}`] }] }],
  [{ _meta: { config: { http_headers: { Authorization: "hunter2" } } } }],
  [{ _meta: { options: { settings: JSON.stringify({ env: { TOKEN: "hunter2" } }) } } }],
])("the secret in %j is taken out", (params) => {
  expect(JSON.stringify(redact({ method: "session/new", params }).message)).not.toMatch(/hunter2|sk-0/);
});

test.each(["run -i", "exec -i", "compose run", "/c docker run"])("the image in %s -e NAME is no secret", (start) => {
  const args = [...start.split(" "), "-e", "API_TOKEN", "acme/server"];
  expect(redact({ method: "session/new", params: { mcpServers: [{ args }] } })).toBeUndefined();
});
