// A host that serves files and terminals during one turn, whose prompt is its argument.
import { localServices, spawnRuntime } from "acp-runtime/client";

const runtime = await spawnRuntime();
const session = await runtime.startSession({ engine: "v1", cwd: process.cwd(), services: localServices() });
await session.prompt(JSON.parse(process.argv[2]));
await runtime.close();
