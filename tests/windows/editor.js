// Runs a command as Zed runs an agent: in a job that nothing can leave, and that is killed when the editor exits.
import { spawnSync } from "node:child_process";
import koffi from "koffi";

const [EXTENDED_LIMITS, KILL_ON_JOB_CLOSE, THIS_PROCESS] = [9, 0x2000, -1];
const kernel = koffi.load("kernel32.dll");
const limits = Buffer.alloc(144);
limits.writeUInt32LE(KILL_ON_JOB_CLOSE, 16);
const job = kernel.func("intptr_t CreateJobObjectW(void *, void *)")(null, null);
const isInJob =
  kernel.func("int SetInformationJobObject(intptr_t, int, void *, uint32_t)")(job, EXTENDED_LIMITS, limits, 144) &&
  kernel.func("int AssignProcessToJobObject(intptr_t, intptr_t)")(job, THIS_PROCESS);
if (!isInJob) throw new Error("cannot make the editor's job");
spawnSync(process.execPath, process.argv.slice(2), { stdio: "inherit" });
