// The process that the `child` step starts: a stand-in for a development server.
import { createServer } from "node:net";

// A third argument only marks it as its sandbox's.
const [lifetimeMs, ignoreSignals] = process.argv.slice(2, 4).map((argument) => JSON.parse(argument));
if (ignoreSignals) process.on("SIGTERM", () => {});
setTimeout(() => process.exit(), lifetimeMs);

const server = createServer((socket) => socket.destroy());
server.listen(0, "127.0.0.1", () => process.send(server.address().port));
