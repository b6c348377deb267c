// Stands in for koffi.ts in the single executable. The package's JavaScript adds nothing that is used here.
import type { Koffi } from "./koffi.js";
import { loadEmbeddedAddon } from "./unpack-addon.js";

let koffi: Koffi | undefined;

export const loadKoffi = (): Koffi => (koffi ??= loadEmbeddedAddon("koffi", "ACP_RUNTIME_KOFFI_ADDON") as Koffi);
