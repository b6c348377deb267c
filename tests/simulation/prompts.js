// Each prompt's text is its name, so what an agent gets can be held against what its caller was told.
import assert from "node:assert/strict";

export const promptText = (name) => [{ type: "text", text: `<${name}>` }];
export const namesIn = (prompt) => prompt.flatMap(({ text }) => /^<(.*)>$/.exec(text)?.[1] ?? []);

export class Prompts {
  /** Those that an agent has been sent. */
  delivered = new Set();
  /** By name: the end that its caller was told of. */
  #told = new Map();
  #takenBack = new Set();
  #refused = new Set();

  onDelivered(name) {
    assert.ok(!this.delivered.has(name) || this.#refused.delete(name), `${name} went to an agent twice`);
    assert.ok(!this.#told.has(name), `${name} ran after its caller was told: ${this.#told.get(name)}`);
    assert.ok(!this.#takenBack.has(name), `${name} ran, though a withdraw had come behind it`);
    this.delivered.add(name);
  }

  /** What the agent refused outright has not run, and may be sent again. */
  onRefused(name) {
    this.#refused.add(name);
  }

  onTakenBack(name) {
    this.#takenBack.add(name);
  }

  onRetried(name) {
    this.#takenBack.delete(name);
  }

  onEnded(name, how) {
    this.#told.set(name, how);
  }

  onWithdrawn(name) {
    assert.ok(
      !this.delivered.has(name) || this.#refused.has(name),
      `${name} ran, and its caller was told that it was withdrawn`,
    );
    this.onEnded(name, "withdrawn");
  }

  onCompleted(name) {
    assert.ok(this.delivered.has(name), `${name} never ran, and its caller was told that it had`);
  }
}
