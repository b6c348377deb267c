// A desktop app with a sidecar. Each window is an owner, and a session moves from one window to the other.
// Usage: node examples/two-windows.js [ENGINE]
import { hasReason, spawnRuntime } from "acp-runtime/client";

const [engine = "demo"] = process.argv.slice(2);
const runtime = await spawnRuntime({ data: ".cache/desktop" });

// What a sidebar would show.
await runtime.watchRunStates(({ current, previous }) => {
  if (current && current.state !== previous?.state) console.log(`sidebar: ${current.state}`);
});

const inWindow = (name, choice) => ({
  owner: name,
  onPermission({ options }) {
    console.log(`${name}: asked for permission, chose ${choice}`);
    return options.find(({ kind }) => kind === choice).optionId;
  },
});

async function converse(name, session, prompt) {
  try {
    const { output } = await session.prompt(prompt);
    console.log(`${name}: ${output}`);
    await session.markRead();
  } catch (error) {
    if (!hasReason(error, "not_owner")) throw error;
    console.log(`${name}: this session is now in another window`);
  }
}

const left = await runtime.startSession({ engine, cwd: process.cwd(), ...inWindow("left", "allow_once") });
await converse("left", left, "What is in this directory?");

// The user drags the tab across: same agent, new owner.
const right = await runtime.openSession(left.sessionId, inWindow("right", "reject_once"));
await converse("left", left, "Are you still there?");
await left.close();
await converse("right", right, "Look again.");

await runtime.close();
