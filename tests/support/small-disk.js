import { spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { createSandbox } from "./index.js";

const DISK_BYTES = 16 * 2 ** 20;

/** A sandbox whose data directory lies on a small disk of its own. */
export function onSmallDisk({ skip }) {
  const box = createSandbox();
  const disk = box.mkdir("disk");
  const { status } = spawnSync("mount", ["-t", "tmpfs", "-o", `size=${DISK_BYTES}`, "tmpfs", disk]);
  skip(status !== 0, "mounting a tmpfs is not allowed here");
  box.defer(() => spawnSync("umount", [disk]));
  box.data = join(disk, "data");
  const ballast = join(disk, "ballast");
  const fill = () => expect(() => writeFileSync(ballast, Buffer.alloc(DISK_BYTES + 1))).toThrow("ENOSPC");
  return { box, fill, free: () => rmSync(ballast) };
}
