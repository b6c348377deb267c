import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { textPrompt } from "../../support/frames.js";
import { DIALECTS } from "./dialects.js";

const TITLE = "Scripted conversation";
const PURPOSE = "Run the scripted command";

/** Each agent's shell tool, with an input that makes the agent ask for permission. */
const SHELL_TOOLS = {
  Bash: (command) => ({ command, description: PURPOSE }),
  bash: (command) => ({ command, description: PURPOSE }),
  run_shell_command: (command) => ({ command, description: PURPOSE }),
  run_commands: (command) => ({ commands: [command] }),
  exec_command: (cmd) => ({ cmd, sandbox_permissions: "require_escalated", justification: PURPOSE }),
};

/**
 * A model on loopback. It answers the latest scripted prompt that it finds in a request: agents make calls of their
 * own, for titles, so the order of calls tells nothing.
 */
export class ScriptedModel {
  #script = new Map();
  #calls = [];
  #replyCount = 0;
  #signals = new EventEmitter();
  #released = false;
  #server = createServer((request, response) => {
    this.#serve(request, response).catch((error) => {
      if (!response.headersSent) response.writeHead(400);
      response.end(JSON.stringify({ error: { message: `the scripted model failed: ${error.message}` } }));
    });
  });

  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
    return this;
  }

  close() {
    this.#server.close().closeAllConnections();
  }

  /**
   * Scripts the reply to `text`, and gives the ACP prompt. The model has the agent `run` a shell command, if there is
   * one, after it has started the command `beside`, and then streams `say`.
   * With `hold`, the stream stays open after the last word, until `release`.
   */
  prompt(text, { beside, run, say, hold = false }) {
    this.#script.set(text, { beside, run, say, hold });
    return textPrompt(text);
  }

  release() {
    this.#released = true;
    this.#signals.emit("release");
  }

  /** All the text of the conversation in the latest call that answered the prompt `text`. */
  contextOf(text) {
    return this.#calls.findLast((call) => call.prompt === text)?.context;
  }

  /** The name of the model that the latest call for the prompt `text` asked for. */
  modelOf(text) {
    return this.#calls.findLast((call) => call.prompt === text)?.model;
  }

  async #serve(request, response) {
    const { pathname } = new URL(request.url, this.url);
    const dialect = DIALECTS.find(({ path }) => path.test(pathname));
    if (!dialect) return response.writeHead(404).end();
    const body = await json(request);
    const model = body.model ?? /models\/([^:]+)/.exec(pathname)?.[1];
    const reply = { id: `reply_${++this.#replyCount}`, ...this.#replyTo(dialect.read(body), { ...body, model }) };
    response.writeHead(200, { "content-type": "text/event-stream" });
    for await (const event of dialect.events(reply, body)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }

  #replyTo({ messages, tools }, body) {
    if (body.output_config?.format ?? body.text?.format?.schema) return { words: [JSON.stringify({ title: TITLE })] };
    const shell = tools.find((name) => name in SHELL_TOOLS);
    // Codex's later models have tools, but reach the shell only through a script.
    if (tools.length === 0) return { words: [TITLE] };

    const position = messages.findLastIndex(({ from, text }) => from === "user" && this.#lastPromptIn(text));
    if (position < 0) throw new Error("the request holds no scripted prompt");
    const prompt = this.#lastPromptIn(messages[position].text);
    this.#calls.push({ prompt, model: body.model, context: messages.map(({ text }) => text).join("\n") });
    const { beside, run, say, hold } = this.#script.get(prompt);
    // Only Codex leaves a command running and goes on.
    const inputs = [beside && { cmd: beside, yield_time_ms: 250 }, run && SHELL_TOOLS[shell](run)].filter(Boolean);
    const input = inputs[messages.slice(position).filter(({ from }) => from === "tool").length];
    return input ? { call: { name: shell, input } } : { words: this.#say(say, hold) };
  }

  /** One message may hold several: a handoff quotes the earlier ones. */
  #lastPromptIn(text) {
    return [...this.#script.keys()]
      .filter((prompt) => text.includes(prompt))
      .sort((a, b) => text.lastIndexOf(a) - text.lastIndexOf(b))
      .at(-1);
  }

  async *#say(text, hold) {
    yield* text.split(/(?<= )/);
    if (hold && !this.#released) await once(this.#signals, "release");
  }
}
