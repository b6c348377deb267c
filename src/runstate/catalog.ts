// What a session offers, and what was chosen. It can be large and seldom changes, so it is kept beside the state.
import { Acp, makesSession, reopensSession } from "../protocol/acp.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { asArray, asObject, asString, isObject } from "../protocol/json.js";

export interface Catalog {
  commands: unknown[];
  configOptions: unknown[];
  modes: JsonObject | null;
  /** The requests that set the present mode and options, oldest first. Recovery sends them again. */
  choices: { method: string; params: JsonObject }[];
}

export const EMPTY_CATALOG: Catalog = { commands: [], configOptions: [], modes: null, choices: [] };

function choose(catalog: Catalog, method: string, { sessionId: _, ...params }: JsonObject): Catalog {
  const others = catalog.choices.filter((old) => old.method !== method || old.params.configId !== params.configId);
  return { ...catalog, choices: [...others, { method, params }] };
}

function withMode(catalog: Catalog, modeId: unknown): Catalog {
  return { ...choose(catalog, Acp.setMode, { modeId }), modes: { ...catalog.modes, currentModeId: modeId } };
}

/** An agent may change an option that a host had set. The later value is the one to restore. */
function withOptions(catalog: Catalog, configOptions: unknown[]): Catalog {
  const options = configOptions.map(asObject);
  const choices = catalog.choices.map(({ method, params }) => {
    const option = method === Acp.setConfigOption && options.find((o) => (o.configId ?? o.id) === params.configId);
    return { method, params: option ? { ...params, value: option.currentValue ?? params.value } : params };
  });
  return { ...catalog, configOptions, choices };
}

export const changesCatalog = ({ sessionUpdate: kind }: JsonObject): boolean =>
  kind === "available_commands_update" || kind === "config_option_update" || kind === "current_mode_update";

/** `tellsDefaults`: a new process is telling its defaults, which must not replace what was chosen. */
export function catalogAfterUpdate(catalog: Catalog, update: JsonObject, tellsDefaults: boolean): Catalog {
  const { sessionUpdate: kind, availableCommands, configOptions, currentModeId } = update;
  if (kind === "available_commands_update") return { ...catalog, commands: asArray(availableCommands) };
  const next =
    kind === "config_option_update"
      ? withOptions(catalog, asArray(configOptions))
      : withMode(catalog, asString(currentModeId));
  return tellsDefaults ? { ...next, choices: catalog.choices } : next;
}

export const setsCatalog = (method: string): boolean =>
  method === Acp.setMode || method === Acp.setConfigOption || makesSession(method) || reopensSession(method);

export function catalogAfterResult(catalog: Catalog, method: string, params: unknown, result: unknown): Catalog {
  const { configOptions, modes, availableCommands } = asObject(result);
  if (method === Acp.setMode) return withMode(catalog, asObject(params).modeId);
  if (method === Acp.setConfigOption) {
    const chosen = choose(catalog, method, asObject(params));
    return Array.isArray(configOptions) ? { ...chosen, configOptions } : chosen;
  }
  return {
    ...catalog,
    ...(Array.isArray(configOptions) && { configOptions }),
    ...(Array.isArray(availableCommands) && { commands: availableCommands }),
    ...(isObject(modes) && { modes }),
  };
}
