// The licences of bundled packages ask to travel with their code.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const FILE = "THIRD-PARTY-NOTICES.txt";
const RULE = `\n${"-".repeat(80)}\n\n`;

export function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version}\n\n${file ? readFileSync(join(folder, file), "utf8").trim() : license}\n`;
}

export function noticesOf(builds) {
  const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  return [...folders].map(noticeOf);
}

export const readNotices = (folder) => readFileSync(join(folder, FILE), "utf8").split(RULE);

export const writeNotices = (folder, notices) =>
  writeFileSync(join(folder, FILE), [...new Set(notices)].sort().join(RULE));
