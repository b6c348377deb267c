import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { CATALOG, NODE_22, selectedAgents } from "./catalog.js";
import { install } from "./install.js";
import { ScriptedModel } from "./model.js";

export { selectedAgents };

/** `{engine, protocolVersion}` for each ACP version that the agent speaks. */
export const variantsOf = (engine) =>
  CATALOG[engine].protocolVersions.map((protocolVersion) => ({ engine, protocolVersion }));

export const selectedVariants = () => selectedAgents().flatMap(variantsOf);

/**
 * Sets these agents up in a sandbox's home, against a new scripted model. A runtime that is started with `env` finds
 * them as its built-in engines.
 */
export async function setUpAgents(box, ...names) {
  const model = await new ScriptedModel().listen();
  box.defer(() => model.close());
  const env = { NO_BROWSER: "1", TMPDIR: box.mkdir("tmp") };
  const path = [
    dirname(names.some((name) => CATALOG[name].needsNode22) ? NODE_22 : process.execPath),
    process.env.PATH,
  ];
  for (const name of names) {
    path.unshift(await install(name));
    const { env: variables, files } = CATALOG[name].configure(model.url, box.home);
    Object.assign(env, variables);
    for (const [file, text] of Object.entries(files)) {
      mkdirSync(dirname(join(box.home, file)), { recursive: true });
      writeFileSync(join(box.home, file), text);
    }
  }
  return { model, env: { ...env, PATH: path.join(delimiter) } };
}
