import { constants } from "node:fs";
import { text } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { type Entry, openPromise, type ZipFile } from "yauzl";
import { quoted } from "../job.js";
import { type Extraction, MAX_PATH_BYTES } from "./extraction.js";

/** yauzl holds an entry to its declared size, but leaves its checksum to us. */
async function* contentOf(zip: ZipFile, entry: Entry): AsyncGenerator<Buffer> {
  let checksum = 0;
  for await (const chunk of await zip.openReadStreamPromise(entry)) {
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  if (checksum !== entry.crc32) throw new Error(`its entry ${quoted(entry.fileName)} fails its checksum`);
}

export async function extractZip(file: string, into: Extraction): Promise<void> {
  const zip = await openPromise(file);
  for await (const entry of zip.eachEntry()) {
    const { fileName, uncompressedSize } = entry;
    const mode = entry.externalFileAttributes >>> 16;
    if (fileName.endsWith("/")) {
      into.directory(fileName);
    } else if ((mode & constants.S_IFMT) === constants.S_IFLNK) {
      if (uncompressedSize > MAX_PATH_BYTES) throw new Error(`its link ${quoted(fileName)} is too long`);
      into.link(fileName, await text(contentOf(zip, entry)), false);
    } else {
      into.file(fileName, mode, uncompressedSize);
      for await (const chunk of contentOf(zip, entry)) into.write(chunk);
    }
  }
}
