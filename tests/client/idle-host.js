// Prints the pid of its sidecar, and waits to be killed.
import { spawnRuntime } from "acp-runtime/client";

console.log(String((await spawnRuntime()).info.pid));
