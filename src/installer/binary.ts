// Installs a binary distribution: an archive, or the bare program.
import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { chmod, mkdir, open, rename } from "node:fs/promises";
import { dirname, extname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { messageOf } from "../protocol/errors.js";
import { MIB } from "../protocol/limits.js";
import { Extraction } from "./archive/extraction.js";
import { extractTar } from "./archive/tar.js";
import { extractZip } from "./archive/zip.js";
import { download, shownUrl } from "./download.js";
import { type Job, quoted } from "./job.js";
import type { Binary } from "./offer.js";

const MAX_DOWNLOAD_BYTES = 2048 * MIB;

/** By its first bytes in hex. A URL need not have an extension, and a proxy's error page may come under any. */
const FORMATS = [
  ["zip", /^504b/],
  ["gzip", /^1f8b/],
  ["bzip2", /^425a68/],
  // A script, ELF, Mach-O for one processor or several, and a Windows executable.
  ["program", /^(2321|7f454c46|cffaedfe|cafebab[ef]|4d5a)/],
] as const;

async function save({ archive, sha256 }: Binary, path: string, job: Job): Promise<void> {
  const hash = createHash("sha256");
  const file = await open(path, "wx");
  try {
    for await (const chunk of download(archive, MAX_DOWNLOAD_BYTES, "Downloading", job)) {
      hash.update(chunk);
      await file.appendFile(chunk);
    }
  } finally {
    await file.close();
  }
  const digest = hash.digest("hex");
  if (sha256 !== undefined && digest !== sha256) {
    throw new Error(`the sha256 of ${shownUrl(archive)} is ${digest}, but the registry gives ${sha256}`);
  }
}

/** Gives the command, relative to `folder`. */
export async function installBinary(binary: Binary, folder: string, job: Job): Promise<string> {
  const file = `${folder}.download`;
  await save(binary, file, job);
  const start = (await buffer(createReadStream(file, { end: 3 }))).toString("hex");
  const [format] = FORMATS.find(([, pattern]) => pattern.test(start)) ?? [];
  if (!format) throw new Error(`${shownUrl(binary.archive)} is not a zip, a tar.gz, a tar.bz2 or a program`);

  const command = process.platform === "win32" && !extname(binary.cmd) ? `${binary.cmd}.exe` : binary.cmd;
  const path = join(folder, command);
  if (format === "program") {
    await mkdir(dirname(path), { recursive: true });
    await rename(file, path);
  } else {
    try {
      using extraction = new Extraction(folder, job);
      await (format === "zip" ? extractZip(file, extraction) : extractTar(file, format, extraction));
      extraction.finish();
    } catch (error) {
      throw new Error(`cannot unpack ${shownUrl(binary.archive)}: ${messageOf(error)}`);
    }
  }
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new Error(
      `${shownUrl(binary.archive)} has no file ${quoted(command)}, which the registry gives as its "cmd"`,
    );
  }
  // A zip that was made on Windows has no modes.
  await chmod(path, 0o755);
  return command;
}
