// Every value is: a codec byte, a CRC-32 of the key, codec and body, and the body, which is UTF-8 text, deflated or not.
import { crc32, deflateRawSync, inflateRawSync } from "node:zlib";
import { FRAME_KINDS, type Frame, type FrameKind } from "../protocol/frame.js";
import { damaged } from "./errors.js";
import { sequenceOf } from "./keys.js";

const Codec = { plain: 0, deflate: 1 } as const;
const HEADER_BYTES = 5;

const checksum = (key: Buffer, value: Buffer): number => crc32(value.subarray(HEADER_BYTES), crc32(key, value[0]));

function seal(key: Buffer, text: string, compress: boolean): Buffer {
  const body = compress ? deflateRawSync(text, { level: 1 }) : Buffer.from(text);
  const value = Buffer.allocUnsafe(HEADER_BYTES + body.length);
  value[0] = compress ? Codec.deflate : Codec.plain;
  body.copy(value, HEADER_BYTES);
  value.writeUInt32BE(checksum(key, value), 1);
  return value;
}

function unseal(key: Buffer, value: Buffer): string {
  if (value.length <= HEADER_BYTES || value.readUInt32BE(1) !== checksum(key, value)) {
    throw damaged(`the record ${key.toString("hex")} fails its checksum`);
  }
  const body = value.subarray(HEADER_BYTES);
  return (value[0] === Codec.deflate ? inflateRawSync(body) : body).toString();
}

export const encodeJson = (key: Buffer, value: unknown): Buffer => seal(key, JSON.stringify(value), false);

export const decodeJson = <Value>(key: Buffer, value: Buffer): Value => JSON.parse(unseal(key, value)) as Value;

// A run is consecutive frames of one log. Its first line describes them in groups; each further line is a frame.
type Group = [count: number, recordedAt: number, flags: number, actor?: string];

const Flag = { kindMask: 7, out: 8, replay: 16, aside: 32 } as const;

const flagsOf = ({ kind, direction, replay, aside }: Frame): number =>
  FRAME_KINDS.indexOf(kind) |
  (direction === "out" ? Flag.out : 0) |
  (replay ? Flag.replay : 0) |
  (aside ? Flag.aside : 0);

export function encodeRun(key: Buffer, frames: readonly Frame[], compress: boolean): Buffer {
  const groups: Group[] = [];
  const lines = [""];
  let group: Group | undefined;
  for (const frame of frames) {
    const flags = flagsOf(frame);
    if (group && group[1] === frame.recordedAt && group[2] === flags && group[3] === frame.actor) group[0]++;
    else {
      group = frame.actor === undefined ? [1, frame.recordedAt, flags] : [1, frame.recordedAt, flags, frame.actor];
      groups.push(group);
    }
    lines.push(frame.line);
  }
  lines[0] = JSON.stringify(groups);
  return seal(key, lines.join("\n"), compress);
}

export function decodeRun(key: Buffer, value: Buffer): Frame[] {
  const lines = unseal(key, value).split("\n");
  const firstSequence = sequenceOf(key);
  const frames: Frame[] = [];
  for (const [count, recordedAt, flags, actor] of JSON.parse(lines[0] as string) as Group[]) {
    for (let index = 0; index < count; index++) {
      frames.push({
        sequence: firstSequence + frames.length,
        recordedAt,
        direction: flags & Flag.out ? "out" : "in",
        kind: FRAME_KINDS[flags & Flag.kindMask] as FrameKind,
        line: lines[frames.length + 1] as string,
        replay: (flags & Flag.replay) !== 0,
        aside: (flags & Flag.aside) !== 0,
        actor,
      });
    }
  }
  return frames;
}
