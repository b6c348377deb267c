import { type Catalog, EMPTY_CATALOG } from "../../runstate/catalog.js";
import { Entries } from "../../store/entries.js";
import type { Session } from "./session.js";

const optionsOf = ({ configOptions, modes }: Catalog): string => JSON.stringify([configOptions, modes]);

export function updateCatalog(session: Session, by: string, update: (catalog: Catalog) => Catalog): void {
  const before = session.get(Entries.catalog) ?? EMPTY_CATALOG;
  const after = update(before);
  session.put(Entries.catalog, after);
  if (optionsOf(before) !== optionsOf(after)) session.recordChange({ kind: "sessionUpdated", by, fields: ["options"] });
}
