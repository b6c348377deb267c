// What a month of heavy use costs `usage` and a search of the sessions, and what those cost other calls.
import { elapsedMs, inSandbox, median, quietRuntime, range, repeat, stream } from "./rig.js";

const DAY_MS = 86_400_000;
const DAYS = 25;
const SESSIONS_A_DAY = 400;
const TURNS_A_SESSION = 10;
const MAX_MS = 200;
const MAX_HOLD_UP_MS = 25;

const text = (number) => `Task ${number}: ${"find out why the checkout test fails, and mend it. ".repeat(5)}`;

async function storeDay(box, daysAgo) {
  const shift = `const now = Date.now; Date.now = () => now() - ${daysAgo * DAY_MS};`;
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(shift)}` };
  const host = await quietRuntime(box, { env });
  const { agentId } = await host.startSession("bench");
  const one = async (index) => {
    const { sessionId } = await host.call("sessionNew", { agentId, cwd: `/home/me/project-${index % 20}` });
    await host.call("configureSession", { sessionId, labels: { team: `team-${index % 8}` } });
    const prompt = [{ type: "text", text: text(daysAgo * SESSIONS_A_DAY + index) }];
    await host.call("prompt", { agentId, sessionId, prompt, meta: { count: 1 } });
    await repeat(TURNS_A_SESSION - 1, () => stream(host, { agentId, sessionId }, { count: 1 }));
  };
  await Promise.all(range(SESSIONS_A_DAY).map(one));
  await host.kill("SIGTERM");
}

/** The call's time, and the longest that another host's `ping` waited meanwhile. */
async function timed(host, other, method, params) {
  const pings = [];
  let isOver = false;
  const pinging = (async () => {
    while (!isOver) pings.push(await elapsedMs(() => other.call("ping")));
  })();
  const ms = await elapsedMs(() => host.call(method, params));
  isOver = true;
  await pinging;
  return { ms, holdUpMs: Math.max(...pings) };
}

export const reports = () =>
  inSandbox(async (box) => {
    for (let daysAgo = DAYS - 1; daysAgo >= 0; daysAgo--) await storeDay(box, daysAgo);
    const host = await quietRuntime(box, { listen: ["unix"] });
    const other = await box.connect(host.path, { validate: false });
    await other.call("subscribe", { events: [] });
    await host.call("runStates");
    const since = Date.now() - 30 * DAY_MS;
    const results = [];
    for (const [name, method, params] of [
      ["usage by day", "usage", { since, groupBy: "day" }],
      ["usage by label", "usage", { since, groupBy: "label:team" }],
      ["usage by session", "usage", { since, groupBy: "session" }],
      ["text that no session has", "listSessions", { text: "absent" }],
      ["text that one session has", "listSessions", { text: "task 9999:" }],
    ]) {
      const runs = await repeat(9, () => timed(host, other, method, params));
      results.push(
        { name: `${name}, ms`, value: median(runs.map(({ ms }) => ms)), max: MAX_MS },
        { name: "  the first time, ms", value: runs[0].ms },
        {
          name: "  the slowest ping beside it, ms",
          value: median(runs.map(({ holdUpMs }) => holdUpMs)),
          max: MAX_HOLD_UP_MS,
        },
      );
    }
    const [{ turns }] = await host.call("usage", { since });
    return [{ name: "turns in the month", value: turns, min: DAYS * SESSIONS_A_DAY * TURNS_A_SESSION }, ...results];
  });
