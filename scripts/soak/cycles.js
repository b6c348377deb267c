// Starts and stops agents on one runtime, and checks that it does not grow.
import { childrenOf, openFilesOf, processesIn, statusOf } from "../../tests/support/processes.js";
import { waitFor } from "../../tests/support/wait.js";

const AT_ONCE = 4;
/** The heap's size swings by several MiB from one collection to the next. */
const MAX_GROWTH_MIB = 10;

const ENDINGS = [
  async (host, session) => {
    await host.prompt(session, { flood: 20 });
    await host.call("stop", session);
  },
  async (host, session) => {
    const asked = new Promise((resolve) => host.once(`asked ${session.agentId}`, resolve));
    host.prompt(session, { permission: {} });
    await asked;
    await host.call("stop", session);
  },
  async (host, session) => {
    await Promise.allSettled([host.prompt(session, { stderr: "giving up\n" }, { exit: 1 })]);
  },
];

async function cycle(host, random) {
  const end = random.pick(ENDINGS);
  const session = await host.startSession(random.pick(["v1", "v2"]));
  await end(host, session);
  // Unread and interrupted sessions stay listed, and so in memory, until a host has dealt with them.
  await host.call("stopSession", session);
  await host.call("markRead", session);
}

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export async function soakCycles(box, cycles, random, onProgress) {
  const host = await box.runtime({ validate: false, keepEvents: false });
  host.on("acpAgentRequest", ({ agentId }) => host.emit(`asked ${agentId}`));
  const { pid } = host.child;
  const samples = [];
  for (let done = 0; done < cycles; ) {
    const length = Math.min(AT_ONCE, cycles - done);
    await Promise.all(Array.from({ length }, () => cycle(host, random).then(() => onProgress(++done))));
    await waitFor(() => childrenOf(pid).length === 0, "the runtime's children to end");
    await host.call("ping");
    // Not the mapped journal, which grows with what it stores and which the kernel takes back at will.
    samples.push({ memoryMib: statusOf(pid, "RssAnon") / 1024, descriptors: openFilesOf(pid).length });
  }
  // The first quarter warms up the heap and the compiler.
  const quarter = (index, field) => {
    const part = samples.slice(Math.floor((samples.length * index) / 4), Math.ceil((samples.length * (index + 1)) / 4));
    return Math.round(median(part.map((sample) => sample[field])));
  };
  const [memoryMib, descriptors] = [quarter(1, "memoryMib"), quarter(1, "descriptors")];
  return [
    { label: "private memory in the second quarter, MiB", value: memoryMib },
    {
      label: "private memory in the last quarter, MiB",
      value: quarter(3, "memoryMib"),
      max: memoryMib + MAX_GROWTH_MIB,
    },
    { label: "descriptors in the second quarter", value: descriptors },
    { label: "descriptors in the last quarter", value: quarter(3, "descriptors"), max: descriptors },
    { label: "processes left", value: processesIn(box.cwd).filter((other) => other !== pid).length, max: 0 },
  ];
}
