// A chat with a live transcript, a model picker and sign-in. The terminal stands in for a window.
// Usage: node examples/desktop.ts [ENGINE], from Node 22.18. Type /model to pick a model, and Ctrl-D to leave.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { AcpItem, SignInHandler } from "acp-runtime/client";
import { contentText, localServices, messageOf, needsSignIn, spawnRuntime } from "acp-runtime/client";

const lines = createInterface({ input: process.stdin, terminal: false })[Symbol.asyncIterator]();
// An agent's words must not act on the terminal.
const print = (text: string): boolean => process.stdout.write(text.replace(/[^\P{Cc}\n\t]/gu, ""));

let nextLine = lines.next();
async function ask(question: string, signal = new AbortController().signal): Promise<string | undefined> {
  print(`\n${question}> `);
  const line = await Promise.race([nextLine, once(signal, "abort")]);
  if (Array.isArray(line)) return undefined;
  nextLine = lines.next();
  return line.value;
}

async function pick<Choice extends { name: string }>(title: string, choices: Choice[], signal?: AbortSignal) {
  const list = choices.map(({ name }, index) => `  ${index + 1}. ${name}\n`).join("");
  return choices[Number(await ask(`${title}\n${list}`, signal)) - 1];
}

const signIn: SignInHandler = async ({ methods, error }) => {
  const method = await pick(error?.message ?? "Sign in", methods);
  const { command, args = [], env, cwd } = method?.terminal ?? {};
  if (command) spawnSync(command, args, { env, cwd, stdio: "inherit" });
  return method?.id; // A key would go in `{id, meta}`, whose shape is each agent's own.
};

function draw(item: AcpItem): string {
  if (item.kind === "message") return `\n${item.role}: ${contentText(item.content)}`;
  return item.kind === "toolCall" ? `\n[${item.toolCall.title}]` : "";
}

const runtime = await spawnRuntime({ data: ".cache/desktop" });
const session = await runtime.startSession({
  engine: process.argv[2] ?? "demo",
  cwd: process.cwd(),
  services: localServices(),
  onAuthenticate: signIn,
  onPermission: async ({ toolCall, options, signal }) =>
    (await pick(`Allow ${toolCall.title}? ${JSON.stringify(toolCall.rawInput) ?? ""}`, options, signal))?.optionId ??
    null,
});

// A window would hand the items to its framework. Here new text is added, and any other change draws all again.
let shown = "";
const transcript = await session.watchTranscript((items) => {
  const text = items.map(draw).join("");
  if (!text.startsWith(shown)) console.clear();
  print(text.startsWith(shown) ? text.slice(shown.length) : text);
  shown = text;
});

async function pickModel(): Promise<void> {
  const model = (await session.get()).options.find(({ category }) => category === "model");
  if (!model) throw new Error("this agent offers no choice of model");
  const choice = await pick(`The model is ${model.value}`, model.choices);
  if (choice) await session.setOption(model.id, choice.value);
}

async function send(prompt: string): Promise<void> {
  await session.prompt(prompt).catch(async (error: unknown) => {
    if (!needsSignIn(error)) throw error;
    await session.signIn(signIn);
    await session.prompt(prompt);
  });
  await session.markRead();
}

for (let line = await ask(""); line !== undefined; line = await ask("")) {
  if (line) await (line === "/model" ? pickModel() : send(line)).catch((error: unknown) => print(messageOf(error)));
}
transcript.close();
await runtime.close();
