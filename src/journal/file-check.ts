// LMDB maps its file and trusts it: a short or foreign one ends in SIGBUS, not an error. So look first, with plain reads.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { JournalError } from "./errors.js";

const MAGIC = 0xbeefc0de;
const PAGE_HEADER_BYTES = 24;
const META_BYTES = 160;
const Meta = { magic: 24, pageSize: 48, freeRoot: 88, mainRoot: 136, lastPage: 144, transaction: 152 } as const;
const Page = { flags: 18, pointersBytes: 20, isBranch: 1 } as const;
const Node = { flags: 4, keyBytes: 6, headerBytes: 8, isOverflow: 1 } as const;
const NO_PAGE = 2n ** 64n - 1n;

function readAt(file: number, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  readSync(file, bytes, 0, length, position);
  return bytes;
}

function newestMeta(file: number, pageSize: number): Buffer {
  const [first, second] = [readAt(file, 0, META_BYTES), readAt(file, pageSize, META_BYTES)];
  return first.readBigUInt64LE(Meta.transaction) >= second.readBigUInt64LE(Meta.transaction) ? first : second;
}

/** What changes with every commit to the file. */
export function commitNumbers(file: number): string {
  const first = readAt(file, 0, META_BYTES);
  const second = readAt(file, first.readUInt32LE(Meta.pageSize), META_BYTES);
  return `${first.readBigUInt64LE(Meta.transaction)} ${second.readBigUInt64LE(Meta.transaction)}`;
}

/** Whether every page that the two trees use lies within the file. */
function holdsEveryPage(file: number, meta: Buffer, pageSize: number, pageCount: number): boolean {
  const roots = [meta.readBigUInt64LE(Meta.freeRoot), meta.readBigUInt64LE(Meta.mainRoot)];
  const pending = roots.filter((root) => root !== NO_PAGE).map(Number);
  for (let visited = 0; pending.length > 0; visited++) {
    const number = pending.pop() as number;
    if (number >= pageCount || visited > pageCount) return false;
    const page = readAt(file, number * pageSize, pageSize);
    const isBranch = page.readUInt16LE(Page.flags) & Page.isBranch;
    for (let pointer = 0; pointer < page.readUInt16LE(Page.pointersBytes); pointer += 2) {
      const node = PAGE_HEADER_BYTES + page.readUInt16LE(PAGE_HEADER_BYTES + pointer);
      if (isBranch) pending.push(page.readUIntLE(node, 6));
      else if (page.readUInt16LE(node + Node.flags) & Node.isOverflow) {
        const firstPage = page.readUIntLE(node + Node.headerBytes + page.readUInt16LE(node + Node.keyBytes), 6);
        if (firstPage * pageSize + PAGE_HEADER_BYTES + page.readUInt32LE(node) > pageCount * pageSize) return false;
      }
    }
  }
  return true;
}

function isWhole(file: number, pageSize: number): boolean {
  const meta = newestMeta(file, pageSize);
  const pageCount = Math.floor(fstatSync(file).size / pageSize);
  if (pageCount > meta.readBigUInt64LE(Meta.lastPage)) return true;
  // A healthy file may end early too: pages taken and freed within one commit are never written.
  try {
    if (pageCount >= 2 && holdsEveryPage(file, meta, pageSize, pageCount)) return true;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  // A live writer may have reused pages under our walk.
  return !newestMeta(file, pageSize).equals(meta) && isWhole(file, pageSize);
}

export const notOurs = (path: string): JournalError =>
  new JournalError(
    "foreign",
    `${path} is not an acp-runtime journal; it was left as it is. Move it away, or choose another --data directory`,
  );

/** Throws unless LMDB can safely open the file. */
export function checkLmdbFile(path: string): void {
  const file = openSync(path, "r");
  try {
    const meta = readAt(file, 0, META_BYTES);
    if (meta.readUInt32LE(Meta.magic) !== MAGIC) throw notOurs(path);
    const pageSize = meta.readUInt32LE(Meta.pageSize);
    if (pageSize >= META_BYTES && isWhole(file, pageSize)) return;
    throw new JournalError(
      "truncated",
      `${path} is truncated; it was left as it is. Restore it from a backup, or move it away to start an empty journal`,
    );
  } finally {
    closeSync(file);
  }
}
