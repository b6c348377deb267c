// The `demo` engine: an ACP agent that needs no account. ACP_DEMO_STATE moves the directory of its sessions.
import { Readable, Writable } from "node:stream";
import { agentProtocolRouter, ndJsonStream } from "@agentclientprotocol/sdk/experimental/v2/unstable";
import envPaths from "env-paths";
import { AGENT_INFO } from "./messages.js";
import { Sessions } from "./sessions.js";
import { Store } from "./store.js";
import { version1Agent } from "./v1.js";
import { version2Agent } from "./v2.js";

const directory = process.env.ACP_DEMO_STATE || envPaths(AGENT_INFO.name, { suffix: "" }).data;
const sessions = new Sessions(new Store(directory));
const stdio = ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>);

const router = agentProtocolRouter().withV1(version1Agent(sessions)).withV2(version2Agent(sessions));
void router.connect(stdio).closed.then(() => process.exit(0));
