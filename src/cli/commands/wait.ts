import { adviceFor, lastAnswer, lookUntil, needsPerson, outcomeOf, WaitExit } from "../control/outcome.js";
import { type Source, shortenerOf, withSource } from "../control/source.js";
import type { ControlOptions } from "../declare/shared.js";
import { money, nameOf, oneLine } from "../output/format.js";
import { printJson, printLines, tell } from "../output/print.js";
import { table } from "../output/table.js";

type Seen = Awaited<ReturnType<typeof outcomeOf>>;

function exitCodeOf(outcomes: Seen[]): number {
  if (outcomes.some(needsPerson)) return WaitExit.needsPerson;
  if (outcomes.some(({ isBusy }) => isBusy)) return WaitExit.timedOut;
  return outcomes.every(({ stopReason }) => stopReason === "end_turn") ? WaitExit.ended : WaitExit.failed;
}

const inWords = (outcome: Seen): string =>
  needsPerson(outcome)
    ? String(outcome.attention)
    : outcome.isBusy
      ? "not finished"
      : (outcome.stopReason ?? "no turn");

async function printTable(source: Source, outcomes: Seen[]): Promise<void> {
  const shorten = await shortenerOf(source);
  const rows = await Promise.all(
    outcomes.map(async (outcome) => ({
      outcome,
      session: await source.call("getSession", { sessionId: outcome.sessionId }),
    })),
  );
  await printLines(
    table(
      [
        { heading: "ID", text: ({ session }) => shorten(session.sessionId) },
        { heading: "OUTCOME", text: ({ outcome }) => inWords(outcome) },
        { heading: "COST", text: ({ session }) => money(session.usage), alignRight: true },
        { heading: "TITLE", text: ({ session }) => nameOf(session) },
      ],
      rows,
    ),
  );
  for (const outcome of outcomes.filter(needsPerson)) {
    const id = oneLine(shorten(outcome.sessionId));
    tell(`${id} ${await adviceFor(source, outcome, id)}`);
  }
}

export function wait(prefixes: string[], options: ControlOptions & { timeout?: number }): Promise<void> {
  return withSource(options, async (source) => {
    const sessionIds = [...new Set(await Promise.all(prefixes.map(source.resolve)))];
    const outcomes = await lookUntil(
      source,
      { sessionIds, timeoutMs: options.timeout },
      () => Promise.all(sessionIds.map((sessionId) => outcomeOf(source, sessionId))),
      (seen) => exitCodeOf(seen) !== WaitExit.timedOut,
    );
    process.exitCode = exitCodeOf(outcomes);
    if (!options.json) return printTable(source, outcomes);
    const withOutput = async ({ isBusy, ...outcome }: Seen): Promise<object> => {
      return { ...outcome, output: isBusy ? null : await lastAnswer(source, outcome.sessionId) };
    };
    await printJson(await Promise.all(outcomes.map(withOutput)));
  });
}
