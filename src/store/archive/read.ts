import { createReadStream, readSync } from "node:fs";
import { messageOf } from "../../protocol/errors.js";
import type { JsonObject } from "../../protocol/generated/types.js";
import { isObject, tryParse } from "../../protocol/json.js";
import { KIB, MAX_FRAME_BYTES } from "../../protocol/limits.js";
import { LineSplitter } from "../../protocol/lines.js";
import { isTooDeep } from "../../protocol/scan.js";
import {
  type AgentRecord,
  EXPORT_FORMAT,
  EXPORT_VERSION,
  type ExportRecord,
  type FrameRecord,
  nextCheck,
  type SessionRecord,
} from "./format.js";
import { badField } from "./validate.js";

/** Written as a string, a frame grows by its escapes. */
const MAX_LINE_BYTES = 4 * MAX_FRAME_BYTES;
const READ_BYTES = 64 * KIB;

export interface ExportFile {
  path: string;
  /** What messages call it. */
  name: string;
  onProgress?(bytesRead: number): void;
}

export type ContentRecord = SessionRecord | AgentRecord | FrameRecord;

/** Checks an export line by line. Each method throws what is wrong with the line. */
class Checker {
  #check = 0;
  #stage: "header" | "session" | "logs" | "ended" = "header";
  #range = { next: 0, end: 0 };

  take(line: string): ExportRecord {
    const value = isTooDeep(line) ? undefined : tryParse(line);
    if (this.#stage === "header") checkHeader(value);
    if (this.#stage === "ended") throw new Error("there is more after the end of the export; a file holds one session");
    if (!isObject(value)) throw new Error("it is not a JSON object: the file was cut short or edited here");
    const { check, ...record } = value;
    this.#check = nextCheck(this.#check, record);
    if (check !== this.#check)
      throw new Error("its checksum is wrong: this line was edited, or one before it was removed");
    const field = badField(value);
    if (field !== undefined) throw new Error(`its ${field} is missing or not valid`);
    this.#advance(record as unknown as ExportRecord);
    return record as unknown as ExportRecord;
  }

  finish(): void {
    if (this.#stage === "header") throw new Error("the file is empty");
    if (this.#stage !== "ended") throw new Error("the file was cut short: the export's end is missing");
  }

  #advance(record: ExportRecord): void {
    const range = this.#range;
    if (range.next < range.end) {
      if (record.type !== "frame" || record.sequence !== range.next) throw new Error(`frame ${range.next} is missing`);
      range.next++;
    } else if (this.#stage === "header") this.#stage = "session";
    else if (this.#stage === "logs" && record.type === "end") this.#stage = "ended";
    else if ("nextSequence" in record && record.type === (this.#stage === "session" ? "session" : "agent")) {
      this.#stage = "logs";
      this.#range = { next: record.firstSequence, end: record.nextSequence };
    } else throw new Error(`a record of type ${JSON.stringify(record.type)} does not belong here`);
  }
}

function checkHeader(value: unknown): void {
  const { format, version }: JsonObject = isObject(value) ? value : {};
  if (format !== EXPORT_FORMAT) {
    throw new Error("it is not the header that `acp-runtime export --format jsonl` writes first, in UTF-8");
  }
  if (typeof version === "number" && version > EXPORT_VERSION) {
    throw new Error(
      `the export has the newer version ${version}, and this acp-runtime reads up to ${EXPORT_VERSION}. Upgrade acp-runtime`,
    );
  }
}

/** Turns an export's bytes into checked records. It throws at the first fault, naming the line. */
class Parser {
  readonly #checker = new Checker();
  readonly #records: ContentRecord[] = [];
  readonly #splitter: LineSplitter;

  /** `afterword` ends each message. */
  constructor(
    private readonly name: string,
    private readonly afterword = "",
  ) {
    const onLine = (line: string): void => {
      const record = this.#checker.take(line);
      if (record.type !== "header" && record.type !== "end") this.#records.push(record);
    };
    const onOverflow = (): never => {
      throw new Error("the next line is longer than any of an export");
    };
    this.#splitter = new LineSplitter({ onLine, onOverflow }, MAX_LINE_BYTES);
  }

  push(chunk: Buffer): ContentRecord[] {
    return this.#checking(() => this.#splitter.push(chunk));
  }

  end(): ContentRecord[] {
    return this.#checking(() => {
      this.#splitter.end();
      this.#checker.finish();
    });
  }

  #checking(work: () => void): ContentRecord[] {
    try {
      work();
    } catch (error) {
      throw new Error(`${this.name}, line ${this.#splitter.lineNumber}: ${messageOf(error)}${this.afterword}`);
    }
    return this.#records.splice(0);
  }
}

/** The checked records of an export that is being imported, some at a time. */
export async function* readExport({ path, name, onProgress }: ExportFile): AsyncGenerator<ContentRecord[]> {
  const parser = new Parser(name, ". Nothing was imported");
  const stream = createReadStream(path);
  for await (const chunk of stream) {
    yield parser.push(chunk);
    onProgress?.(stream.bytesRead);
  }
  yield parser.end();
}

/** The checked records of an open file, from its start. Any number of these can share the descriptor. */
export function* readOpenExport(descriptor: number, name: string): Generator<ContentRecord> {
  const parser = new Parser(name);
  for (let position = 0; ; ) {
    // A new one each time, since the parser keeps the start of an unfinished line.
    const buffer = Buffer.allocUnsafe(READ_BYTES);
    const count = readSync(descriptor, buffer, 0, READ_BYTES, position);
    if (count === 0) return yield* parser.end();
    position += count;
    yield* parser.push(buffer.subarray(0, count));
  }
}
