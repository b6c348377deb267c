import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The licences of bundled packages ask to travel with their code. */
export function writeNotices(metafiles, path) {
  const inputs = metafiles.flatMap((metafile) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version}\n\n${file ? readFileSync(join(folder, file), "utf8").trim() : license}\n`;
  });
  writeFileSync(path, notices.join(`\n${"-".repeat(80)}\n\n`));
}
