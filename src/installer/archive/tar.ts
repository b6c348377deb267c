import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { Parser, type ReadEntry } from "tar";
import unbzip2 from "unbzip2-stream";
import { quoted } from "../job.js";
import { type Extraction, MAX_UNPACKED_BYTES, tooLarge } from "./extraction.js";

type Take = (chunk: Buffer) => void;

async function gunzip(file: string, take: Take): Promise<void> {
  // A failure of either stream comes out of the loop.
  for await (const chunk of pipeline(createReadStream(file), createGunzip(), () => {})) take(chunk);
}

/** Not in a pipeline: when it is paused, this library goes on decompressing into memory without a limit. */
async function bunzip(file: string, take: Take): Promise<void> {
  const stream = unbzip2().on("data", take);
  // It works within `write` and `end`, so its errors come out of those.
  stream.on("error", (error: unknown) => {
    throw error instanceof TypeError ? new Error("unexpected end of file") : error;
  });
  for await (const chunk of createReadStream(file)) stream.write(chunk);
  stream.end();
}

function extractEntry(entry: ReadEntry, into: Extraction): void {
  const { path, type, linkpath = "", mode = 0, size } = entry;
  if (type === "Directory") into.directory(path);
  else if (type === "SymbolicLink" || type === "Link") into.link(path, linkpath, type === "Link");
  else if (type === "File" || type === "OldFile" || type === "ContiguousFile") into.file(path, mode, size);
  else throw new Error(`its entry ${quoted(path)} is a ${type}, not a file, a folder or a link`);
  entry.on("data", (chunk) => into.write(chunk));
}

export async function extractTar(file: string, compression: "gzip" | "bzip2", into: Extraction): Promise<void> {
  let [bytes, hasEnded] = [0, false];
  // The parser calls all of these within `write` and `end`.
  const parser = new Parser({ strict: true, onReadEntry: (entry) => extractEntry(entry, into) });
  parser.on("ignoredEntry", (entry: ReadEntry) => extractEntry(entry, into));
  parser.on("eof", () => {
    hasEnded = true;
  });
  parser.on("error", (error: Error) => {
    throw error;
  });
  await (compression === "gzip" ? gunzip : bunzip)(file, (chunk) => {
    bytes += chunk.length;
    if (bytes > MAX_UNPACKED_BYTES) throw tooLarge();
    // The rest is still read, for the checksum at its end.
    if (!hasEnded) parser.write(chunk);
  });
  parser.end();
}
