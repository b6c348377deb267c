import type { JsonOptions } from "../declare/shared.js";
import { counted, oneLine } from "../output/format.js";
import { printJson, printLines, tell } from "../output/print.js";
import { Progress } from "../output/progress.js";
import { paint } from "../output/style.js";
import { dataDirectory } from "../settings.js";
import { type Damage, examineJournal } from "../verify/examine.js";

function damageLine({ sessionId, log, problem }: Damage): string {
  const subject = sessionId !== undefined ? `session ${sessionId}` : log !== undefined ? `log ${log}` : "journal";
  return `${paint("red", "damaged")} ${oneLine(subject)}: ${oneLine(problem)}`;
}

export async function verify(options: JsonOptions): Promise<void> {
  using progress = new Progress("Verifying");
  const { sessions, frames, damage } = await examineJournal(dataDirectory(options.data), progress.update);
  progress.clear();
  if (damage.length > 0) process.exitCode = 1;
  if (options.json) return printJson({ sessions, frames, damage });
  const checked = `${counted(sessions, "session")} and ${counted(frames, "frame")}`;
  if (damage.length === 0) return printLines([`${paint("green", "ok")}: ${checked}`]);
  await printLines(damage.map(damageLine));
  tell(
    `${counted(damage.length, "problem")} in ${checked}. Restore a backup, or export the sound sessions and import them into a new --data directory`,
  );
}
