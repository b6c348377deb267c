// koffi, the way to call Windows. It is loaded when first needed, and so on no other system.
import { createRequire } from "node:module";
import type { load } from "koffi";

export interface Koffi {
  load: typeof load;
}

export const loadKoffi = (): Koffi => createRequire(import.meta.url)("koffi");
