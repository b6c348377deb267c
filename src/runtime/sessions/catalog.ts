import { type Catalog, EMPTY_CATALOG } from "../../runstate/catalog.js";
import { Entries } from "../../store/entries.js";
import type { Session } from "./session.js";

const optionsOf = ({ configOptions, modes, models }: Catalog): string => JSON.stringify([configOptions, modes, models]);

export function updateCatalog(session: Session, by: string, update: (catalog: Catalog) => Catalog): void {
  const before = session.get(Entries.catalog) ?? EMPTY_CATALOG;
  // Until its choices have been restored, a new process tells its defaults, which must not replace them.
  const after = { ...update(before), ...(session.recovery && { choices: before.choices }) };
  session.put(Entries.catalog, after);
  if (optionsOf(before) !== optionsOf(after)) session.recordChange({ kind: "sessionUpdated", by, fields: ["options"] });
}
