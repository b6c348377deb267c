import { beforeAll, expect, test } from "vitest";
import {
  elicitation,
  invalid,
  messageOf,
  question,
  refused,
  selected,
  sharedRig,
  toolCall,
  toolUpdate,
} from "./rig/index.js";

const rig = sharedRig();
let agent;
let lastId = 0;
beforeAll(async () => {
  agent = await rig.puppet();
  await agent.beginTurn();
});

const about = (details) => ({ toolCall: { toolCallId: "t", ...details } });
const command = (text) => ({ toolCall: undefined, title: "Run", subject: { type: "command", command: text } });
const only = (...kinds) => ({ ...about({ kind: "edit" }), options: kinds.map((kind) => ({ optionId: kind, kind })) });

/** The option that the rules pick, or `ask`. */
async function outcome(permissions, params, ...updates) {
  const id = ++lastId;
  await agent.call("configureSession", { permissions });
  await agent.tell(...updates, question(id, params));
  await agent.call("acpRespond", { id, result: selected("ask") }).catch(() => {});
  return (await agent.answerTo(id)).result.outcome.optionId;
}

const [EDIT, EXECUTE] = [[{ kind: "edit" }], [{ kind: "execute" }]];

test.each([
  ["no rule", {}, about({ kind: "edit" }), "ask"],
  ["allow", { allow: EDIT }, about({ kind: "edit" }), "allow_once"],
  ["allow of another kind", { allow: EDIT }, about({ kind: "delete" }), "ask"],
  ["allow, and a call of no kind", { allow: EDIT }, about(), "ask"],
  ["ask over allow", { allow: EDIT, ask: [{ title: "*.env" }] }, about({ kind: "edit", title: "Edit a/.env" }), "ask"],
  ["deny over both", { allow: EDIT, ask: EDIT, deny: EDIT }, about({ kind: "edit" }), "reject_once"],
  ["a title, which must match whole", { deny: [{ title: "rm *" }] }, about({ title: "perm x" }), "ask"],
  ["a title across slashes and lines", { deny: [{ title: "rm *" }] }, about({ title: "rm a/b\nc" }), "reject_once"],
  [
    "a title and a kind, of which one matches",
    { deny: [{ kind: "edit", title: "*" }] },
    about({ kind: "read" }),
    "ask",
  ],
  ["a command subject", { allow: EXECUTE }, command("ls"), "allow_once"],
  ["a command's text", { allow: EXECUTE, deny: [{ title: "rm *" }] }, command("rm x"), "reject_once"],
  ["allow with only always on offer", { allow: EDIT }, only("allow_always", "reject_once"), "ask"],
  ["deny with only always on offer", { deny: EDIT, allow: EDIT }, only("allow_once", "reject_always"), "ask"],
])("with %s", async (_, permissions, params, expected) => {
  expect(await outcome(permissions, params)).toBe(expected);
});

const GUARDED = { deny: [{ title: "*rm -rf*" }], allow: [{}] };
const running = (details) => about({ kind: "execute", title: "Tidy up", ...details });
const text = (words) => [{ type: "content", content: { type: "text", text: words } }];

test.each([
  ["in its input", running({ rawInput: { command: "rm -rf a" } }), "reject_once"],
  ["as a list of words", running({ rawInput: { exec: { line: ["rm", "-rf", "a"] } } }), "reject_once"],
  [
    "as a program and arguments",
    about({ kind: "other", rawInput: { command: "rm", args: ["-rf", "a"] } }),
    "reject_once",
  ],
  ["as a program by other names", running({ rawInput: { program: "rm", arguments: ["-rf", "a"] } }), "reject_once"],
  [
    "beside a shell",
    running({ rawInput: { executable: "sh", command: "rm", arguments: {}, args: ["-rf"] } }),
    "reject_once",
  ],
  ["nowhere, under another tool's name", running({ title: "run_terminal_cmd" }), "ask"],
  ["nowhere, with only its settings", running({ title: "Bash", rawInput: { cwd: "/a", timeout: "5s" } }), "ask"],
  ["in the request's own title", { ...running(), title: "Run rm -rf a?" }, "reject_once"],
  ["in its content", running({ content: text("rm -rf a") }), "ask"],
  ["in a file that is to be written", about({ kind: "edit", title: "Edit", rawInput: { text: "rm -rf a" } }), "ask"],
  ["nowhere, under the tool's name", running({ title: "Shell" }), "ask"],
  ["nowhere, in a call that was never told of", about({ toolCallId: "untold" }), "ask"],
  ["that is another", running({ title: "Shell", rawInput: { command: "ls" } }), "allow_once"],
])("a deny rule, and a command %s", async (_, params, expected) => {
  expect(await outcome(GUARDED, params)).toBe(expected);
});

test("a deny rule sees an input that only an earlier update gave, also under an id that is used again", async () => {
  const begin = (command) =>
    toolUpdate("again", { kind: "execute", title: "Shell", status: "pending", rawInput: { command } });
  const [request, end] = [about({ toolCallId: "again" }), toolUpdate("again", { status: "failed" })];
  expect(await outcome(GUARDED, request, begin("rm -rf a"))).toBe("reject_once");
  expect(await outcome(GUARDED, request, end, begin("ls"))).toBe("allow_once");
  expect(await outcome({ ...GUARDED, deny: [{ title: "a rule newer than that input" }] }, request)).toBe("ask");
  expect(await outcome(GUARDED, request, end, begin("rm -rf b"))).toBe("reject_once");
});

const announced = (id, details) => toolCall(id, { kind: "execute", title: "Clean up", ...details });
const withCommand = (id, command) => announced(id, { rawInput: { command } });

test.each([
  ["later content", [announced("a"), toolUpdate("a", { content: text("rm -rf a") })], "ask"],
  ["_meta", [announced("b", { _meta: { command: "rm -rf a" } })], "reject_once"],
  ["output", [withCommand("c", "ls"), toolUpdate("c", { content: text("rm -rf a") })], "allow_once"],
  ["an open call whose id is used again", [withCommand("d", "rm -rf a"), withCommand("d", "ls")], "ask"],
  ["a call told again without its input", [withCommand("e", "rm -rf a"), announced("e")], "reject_once"],
  ["none, under a harmless call's id", [withCommand("f", "ls"), announced("f", { title: "Bash" })], "ask"],
])("a deny rule, and a command in %s", async (_, updates, expected) => {
  expect(await outcome(GUARDED, about({ toolCallId: updates[0].toolCallId }), ...updates)).toBe(expected);
});

test("a rule by kind asks about a call of no kind, and no rule answers a question with several answers", async () => {
  expect(await outcome({ deny: EXECUTE, allow: [{}] }, about({ toolCallId: "untold" }))).toBe("ask");
  for (const rules of [{ allow: EDIT }, { deny: EDIT }]) {
    expect(await outcome(rules, only("allow_once", "allow_once", "reject_once"))).toBe("ask");
  }
});

test("rules match the tool call as its updates have left it", async () => {
  const updates = [toolCall("u", { kind: "read", title: "Look" }), toolUpdate("u", { kind: "edit" })];
  const permissions = { allow: [{ kind: "read" }], deny: [{ kind: "edit", title: "Look" }] };
  expect(await outcome(permissions, about({ toolCallId: "u" }), ...updates)).toBe("reject_once");
});

test("a request that a rule decides never counts as open, and the decision is in the journal", async () => {
  const { version, lastSequence } = await agent.details();
  const sequence = lastSequence + 1;
  await outcome({ allow: [{}] }, about());
  expect(await agent.details()).toMatchObject({ state: "running", version, pendingRequests: 0 });
  expect(rig.host.events.filter((event) => event.sequence === sequence)).toMatchObject([
    {
      type: "acpNotification",
      method: "_runtime/settledRequest",
      params: { id: lastId, method: "session/request_permission" },
    },
  ]);
  const frames = await agent.call("sessionEvents", { afterSequence: lastSequence });
  expect(frames.map(messageOf)).toMatchObject([
    { method: "_runtime/settledRequest" },
    { method: "_runtime/permissionDecided", params: { sequence, decision: "allow", optionId: "allow_once" } },
    { id: lastId },
  ]);
  expect(frames[2].actor).toBe("runtime");
  await refused(agent.call("acpRespond", { id: lastId, result: selected("reject_once") }), "request_not_open");
  await agent.tell(elicitation("which"));
  expect(await agent.state()).toBe("requires_action");
});

test("a title in allow, and a malformed rule, are refused, and the rules stay", async () => {
  const configure = (permissions) => agent.call("configureSession", { permissions });
  await configure({ deny: EDIT });
  await invalid(configure({ allow: [{ kind: "execute", title: "git *" }] }), "title");
  await invalid(configure({ allow: [{ knid: "read" }] }), "knid");
  await invalid(configure({ deny: "all" }), "deny");
  expect((await agent.details()).permissions).toEqual({ deny: EDIT });
});

test("a person is asked about a call that too many later ones have pushed out", async () => {
  const later = Array.from({ length: 256 }, (_, index) => toolCall(`later-${index}`, { kind: "read" }));
  const request = about({ toolCallId: "first", kind: "execute", title: "Clean up" });
  expect(await outcome(GUARDED, request, withCommand("first", "rm -rf a"), ...later)).toBe("ask");
});
