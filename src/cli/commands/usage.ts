import type { UsageRow } from "../../protocol/generated/types.js";
import { addFigures } from "../../store/changes/usage.js";
import { listFrom, type Source } from "../control/source.js";
import type { ControlOptions } from "../declare/shared.js";
import { duration, money, nameOf } from "../output/format.js";
import { printJson, printLines, tell } from "../output/print.js";
import { shortener } from "../output/short-ids.js";
import { type Column, table } from "../output/table.js";

interface Options extends ControlOptions {
  since?: number;
  until?: number;
  by: string;
}

/** A row with no `group` of its own is a total. */
type Row = Omit<UsageRow, "group"> & { group?: string | null };

const count = (value: number | null): string => value?.toLocaleString("en-US") ?? "-";

const FIGURES: Column<Row>[] = [
  { heading: "TURNS", text: (row) => count(row.turns), alignRight: true },
  { heading: "TOKENS", text: (row) => count(row.tokens), alignRight: true },
  { heading: "COST", text: money, alignRight: true },
  { heading: "TIME", text: (row) => duration(row.activeSeconds), alignRight: true },
];

/** A group's turns with no cost come right after its last currency. A person expects them in that row. */
function withCostlessMerged(rows: UsageRow[]): UsageRow[] {
  const merged: UsageRow[] = [];
  for (const row of rows) {
    const last = merged.at(-1);
    if (last?.group === row.group && row.cost === null) addFigures(last, row);
    else merged.push({ ...row });
  }
  return merged;
}

async function columnsFor(source: Source, by: string): Promise<Column<Row>[]> {
  const sessions = new Map((by === "session" ? await source.rows() : []).map((row) => [row.sessionId, nameOf(row)]));
  const shorten = shortener([...sessions.keys()]);
  const groupOf = ({ group }: Row): string =>
    group === undefined ? "total" : group === null ? "(none)" : sessions.has(group) ? shorten(group) : group;
  const titleOf = ({ group }: Row): string => (group ? (sessions.get(group) ?? "(deleted)") : "");
  return [
    { heading: by.replace(/^label:/, "").toUpperCase(), text: groupOf },
    ...FIGURES,
    ...(by === "session" ? [{ heading: "TITLE", text: titleOf }] : []),
  ];
}

export async function usage(options: Options): Promise<void> {
  const { since, until, by, json } = options;
  const rows = await listFrom(options, async (source) => {
    const groups = await source.call("usage", { since, until, groupBy: by });
    if (json || groups.length === 0) return groups;
    const [shown, totals] = [
      withCostlessMerged(groups),
      withCostlessMerged(await source.call("usage", { since, until })),
    ];
    const last = totals.length < shown.length ? totals.map(({ group: _, ...total }) => total) : [];
    await printLines(table(await columnsFor(source, by), [...shown, ...last]));
    return groups;
  });
  if (json) await printJson(rows);
  else if (rows.length === 0)
    tell(`no turn has ended${since === undefined && until === undefined ? "" : " in that time"}`);
}
