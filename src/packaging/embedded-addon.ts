// Stands in for lmdb's loader in the single executable.
import { messageOf } from "../protocol/errors.js";
import { NAME } from "../protocol/identity.js";
import { loadEmbeddedAddon } from "./unpack-addon.js";

export default function loadAddon(): unknown {
  try {
    return loadEmbeddedAddon("lmdb", "ACP_RUNTIME_LMDB_ADDON");
  } catch (error) {
    process.stderr.write(`${NAME}: cannot load LMDB from its file: ${messageOf(error)}\n`);
    process.exit(1);
  }
}
