import { type Engines, loadEngines, withInstalled } from "../supervisor/engines.js";
import { Installs } from "../supervisor/installs.js";
import { dataDirectory, setting } from "./settings.js";

/** Every engine that a runtime with these flags would have now. */
export function knownEngines(flags: { data?: string | undefined; engines?: string | undefined }): Engines {
  const json = setting("engines");
  const engines = loadEngines({ file: flags.engines, json: json?.value, jsonSource: json?.variable });
  return withInstalled(engines, new Installs(dataDirectory(flags.data)));
}
