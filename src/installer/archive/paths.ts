import { posix, win32 } from "node:path";

/**
 * The path with forward slashes, `""` for the folder itself, or `undefined` if it could leave the folder on any system.
 * Only its text is judged, so no link may exist yet.
 */
export function insidePath(path: string): string | undefined {
  const normal = posix.normalize(path.replaceAll("\\", "/")).replace(/\/$/, "");
  const leaves = win32.parse(path).root !== "" || normal.split("/")[0] === ".." || path.includes("\0");
  if (leaves) return undefined;
  return normal === "." ? "" : normal;
}
