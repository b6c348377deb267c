// Directories as an editor names them: through links, and after their project has moved.
import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";

/** A directory that is gone is compared by its name. */
export function realDirectory(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}

/**
 * Where a directory is now, or `undefined` if it is gone. `startedIn` is where this process began: its working
 * directory moves with the project, which tells where the project went.
 */
export function presentPlace(path: string, startedIn: string | undefined): string | undefined {
  if (existsSync(path)) return path;
  const inner = relative(startedIn ?? path, path);
  if (startedIn === undefined || inner.split(sep)[0] === ".." || isAbsolute(inner)) return undefined;
  const moved = join(realDirectory("."), inner);
  return existsSync(moved) ? moved : undefined;
}
