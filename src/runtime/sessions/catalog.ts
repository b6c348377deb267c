import { type Catalog, EMPTY_CATALOG } from "../../runstate/catalog.js";
import { Entries } from "../../store/entries.js";
import type { Session } from "./session.js";

export function updateCatalog(session: Session, _actor: string, update: (catalog: Catalog) => Catalog): void {
  session.put(Entries.catalog, update(session.get(Entries.catalog) ?? EMPTY_CATALOG));
}
