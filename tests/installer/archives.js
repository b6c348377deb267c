// Writes archives from lists of entries, those that no well-behaved tool would write too.
// An entry is {path, content?, mode?, symlink?, hardlink?}; `type` and `size` override what a header would say.
import { execFileSync, spawnSync } from "node:child_process";
import { crc32, gzipSync } from "node:zlib";
import { Header } from "tar";

const BLOCK_BYTES = 512;

export function tar(entries) {
  const blocks = entries.flatMap(({ path, content = "", mode = 0o644, symlink, hardlink, ...overrides }) => {
    const body = Buffer.from(content);
    const type = symlink ? "SymbolicLink" : hardlink ? "Link" : path.endsWith("/") ? "Directory" : "File";
    const header = new Header({ path, mode, type, size: body.length, linkpath: symlink ?? hardlink, ...overrides });
    header.encode();
    return [header.block, body, Buffer.alloc(-body.length & (BLOCK_BYTES - 1))];
  });
  return Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK_BYTES)]);
}

export const tarGz = (entries) => gzipSync(tar(entries));

export const HAS_BZIP2 = spawnSync("bzip2", ["--help"]).status === 0;
export const tarBz2 = (entries) => execFileSync("bzip2", { input: tar(entries) });

/** Little-endian integers, each given as [bytes, value]. */
const fields = (...pairs) =>
  Buffer.concat(pairs.map(([bytes, value]) => Buffer.from(new Uint32Array([value]).buffer, 0, bytes)));

export function zip(entries) {
  const [files, directory] = [[], []];
  for (const { path, content = "", mode = 0o644, symlink } of entries) {
    const [name, body] = [Buffer.from(path), Buffer.from(symlink ?? content)];
    const sizes = fields([4, crc32(body)], [4, body.length], [4, body.length], [2, name.length], [2, 0]);
    // The version needed, then no flags, no compression and no time.
    const shared = Buffer.concat([fields([2, 10], [4, 0], [4, 0]), sizes]);
    const attributes = (symlink ? 0o120777 : 0o100000 | mode) << 16;
    const place = fields([4, 0], [2, 0], [4, attributes], [4, Buffer.concat(files).length]);
    directory.push(fields([4, 0x02014b50], [2, 0x030a]), shared, place, name);
    files.push(fields([4, 0x04034b50]), shared, name, body);
  }
  const [body, index, count] = [Buffer.concat(files), Buffer.concat(directory), [2, entries.length]];
  const end = fields([4, 0x06054b50], [4, 0], count, count, [4, index.length], [4, body.length], [2, 0]);
  return Buffer.concat([body, index, end]);
}
