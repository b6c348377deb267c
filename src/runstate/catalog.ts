// What a session offers, and what was chosen. It can be large and seldom changes, so it is kept beside the state.
import { Acp, makesSession, reopensSession } from "../protocol/acp.js";
import type { JsonObject } from "../protocol/generated/types.js";
import { asArray, asObject, asString, isObject } from "../protocol/json.js";

export interface Choice {
  method: string;
  params: JsonObject;
}

export interface Catalog {
  commands: unknown[];
  configOptions: unknown[];
  modes: JsonObject | null;
  /** Of an agent that offers models by `session/set_model`, and not as an option. */
  models?: JsonObject;
  /** The requests that set the present mode, model and options, oldest first. Recovery sends them again. */
  choices: Choice[];
}

export const EMPTY_CATALOG: Catalog = { commands: [], configOptions: [], modes: null, choices: [] };

function choose(catalog: Catalog, method: string, { sessionId: _, ...params }: JsonObject): Catalog {
  const others = catalog.choices.filter((old) => old.method !== method || old.params.configId !== params.configId);
  return { ...catalog, choices: [...others, { method, params }] };
}

/** Version 2 renamed it. */
export const idOfOption = ({ configId, id }: JsonObject): unknown => configId ?? id;

/** For a choice that the agent has taken, or will be given, without reporting its options anew. */
function withValue(catalog: Catalog, matches: (option: JsonObject) => boolean, currentValue: unknown): Catalog {
  const changed = catalog.configOptions.findIndex((option) => matches(asObject(option)));
  if (changed === -1) return catalog;
  const option = { ...asObject(catalog.configOptions[changed]), currentValue };
  return { ...catalog, configOptions: catalog.configOptions.with(changed, option) };
}

function withMode(catalog: Catalog, modeId: unknown): Catalog {
  return { ...choose(catalog, Acp.setMode, { modeId }), modes: { ...catalog.modes, currentModeId: modeId } };
}

/** A choice with the value that the agent now reports. It may report a mode or a model as an option of that category. */
function asReported({ method, params }: Choice, { configOptions, modes, models }: JsonObject): Choice {
  const options = asArray(configOptions).map(asObject);
  const current = (matches: (option: JsonObject) => boolean): unknown => options.find(matches)?.currentValue;
  const [name, value] =
    method === Acp.setMode
      ? ["modeId", asObject(modes).currentModeId ?? current(({ category }) => category === "mode")]
      : method === Acp.setModel
        ? ["modelId", asObject(models).currentModelId ?? current(({ category }) => category === "model")]
        : ["value", current((option) => idOfOption(option) === params.configId)];
  return { method, params: { ...params, [name]: value ?? params[name] } };
}

/** What was chosen may be changed by the agent, or by another choice. The later value is the one to restore. */
function withReport(catalog: Catalog, report: JsonObject): Catalog {
  const { configOptions, modes, models, availableCommands } = report;
  return {
    ...catalog,
    ...(Array.isArray(configOptions) && { configOptions }),
    ...(Array.isArray(availableCommands) && { commands: availableCommands }),
    ...(isObject(modes) && { modes }),
    ...(isObject(models) && { models }),
    choices: catalog.choices.map((choice) => asReported(choice, report)),
  };
}

export const changesCatalog = ({ sessionUpdate: kind }: JsonObject): boolean =>
  kind === "available_commands_update" || kind === "config_option_update" || kind === "current_mode_update";

export function catalogAfterUpdate(catalog: Catalog, update: JsonObject): Catalog {
  const { sessionUpdate: kind, availableCommands, configOptions, currentModeId } = update;
  if (kind === "available_commands_update") return { ...catalog, commands: asArray(availableCommands) };
  if (kind === "config_option_update") return withReport(catalog, { configOptions: asArray(configOptions) });
  return withMode(catalog, asString(currentModeId));
}

const CHOOSING_METHODS = new Set<string>([Acp.setMode, Acp.setModel, Acp.setConfigOption]);

export const setsCatalog = (method: string): boolean =>
  CHOOSING_METHODS.has(method) || makesSession(method) || reopensSession(method);

export function catalogAfterResult(catalog: Catalog, method: string, params: JsonObject, result: unknown): Catalog {
  if (method === Acp.setMode) return withMode(catalog, params.modeId);
  if (method === Acp.setModel) {
    return { ...choose(catalog, method, params), models: { ...catalog.models, currentModelId: params.modelId } };
  }
  if (method !== Acp.setConfigOption) return withReport(catalog, asObject(result));
  const chosen = withValue(catalog, (option) => idOfOption(option) === params.configId, params.value);
  return choose(withReport(chosen, asObject(result)), method, params);
}
