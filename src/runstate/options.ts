// Agents offer a model or a mode in three dialects: config options, `modes` and `models`. Hosts see one.
import { Acp } from "../protocol/acp.js";
import { invalidParams } from "../protocol/errors.js";
import type { JsonObject, OptionValue, SessionOption } from "../protocol/generated/types.js";
import { asArray, asObject, asString } from "../protocol/json.js";
import { type Catalog, type Choice, idOfOption } from "./catalog.js";

const MAX_NAMED_CHOICES = 50;
const SWITCH_CHOICES: SessionOption["choices"] = [
  { value: true, name: "On" },
  { value: false, name: "Off" },
];

interface Offer {
  option: SessionOption;
  requestFor(value: OptionValue, protocolVersion: number): Choice;
}

const asValue = (value: unknown): OptionValue | null =>
  typeof value === "boolean" ? value : (asString(value) ?? null);

function choicesOf(offered: unknown, valueKey: string): SessionOption["choices"] {
  return asArray(offered)
    .flatMap((choiceOrGroup) => asObject(choiceOrGroup).options ?? choiceOrGroup)
    .map(asObject)
    .flatMap(({ [valueKey]: value, name }) =>
      typeof value === "string" ? { value, name: asString(name) ?? value } : [],
    );
}

function configOffer(offered: JsonObject): Offer[] {
  const id = asString(idOfOption(offered));
  if (id === undefined) return [];
  const isSwitch = offered.type === "boolean";
  const option = {
    id,
    name: asString(offered.name) ?? id,
    category: asString(offered.category) ?? (id === "model" || id === "mode" ? id : null),
    value: asValue(offered.currentValue),
    choices: isSwitch ? SWITCH_CHOICES : choicesOf(offered.options, "value"),
  };
  const requestFor: Offer["requestFor"] = (value, protocolVersion) => {
    const type = isSwitch ? "boolean" : protocolVersion >= 2 && "id";
    return { method: Acp.setConfigOption, params: { configId: id, ...(type && { type }), value } };
  };
  return [{ option, requestFor }];
}

function modeOffer({ currentModeId, availableModes }: JsonObject): Offer {
  const choices = choicesOf(availableModes, "id");
  return {
    option: { id: "mode", name: "Mode", category: "mode", value: asValue(currentModeId), choices },
    requestFor: (modeId) => ({ method: Acp.setMode, params: { modeId } }),
  };
}

function modelOffer({ currentModelId, availableModels }: JsonObject): Offer {
  const choices = choicesOf(availableModels, "modelId");
  return {
    option: { id: "model", name: "Model", category: "model", value: asValue(currentModelId), choices },
    requestFor: (modelId) => ({ method: Acp.setModel, params: { modelId } }),
  };
}

/** An agent that offers one thing in two dialects is taken by its config option, as ACP asks. */
function offersOf({ configOptions, modes, models }: Catalog): Offer[] {
  const offers = configOptions.map(asObject).flatMap(configOffer);
  const isNew = ({ option: { id, choices } }: Offer): boolean =>
    choices.length > 0 && !offers.some(({ option }) => option.category === id || option.id === id);
  return [...offers, ...[modeOffer(asObject(modes)), modelOffer(asObject(models))].filter(isNew)];
}

export const optionsOf = (catalog: Catalog): SessionOption[] => offersOf(catalog).map(({ option }) => option);

function listed(names: OptionValue[]): string {
  const more = names.length - MAX_NAMED_CHOICES;
  return `${names.slice(0, MAX_NAMED_CHOICES).join(", ")}${more > 0 ? ` and ${more} more` : ""}` || "none";
}

/** The request that gives an option, named by its id or its category, that value. Throws unless both are offered. */
export function choiceOf(catalog: Catalog, name: string, value: OptionValue, protocolVersion: number): Choice {
  const offers = offersOf(catalog);
  const offer =
    offers.find(({ option }) => option.id === name) ?? offers.find(({ option }) => option.category === name);
  if (!offer) {
    const options = offers.map(({ option }) => option.id);
    throw invalidParams(`the session has no option ${name}; its options: ${listed(options)}`, { options });
  }
  const choices = offer.option.choices.map((choice) => choice.value);
  // A command line or a form has only text for a switch.
  const chosen = choices.find((choice) => String(choice) === String(value));
  if (chosen !== undefined) return offer.requestFor(chosen, protocolVersion);
  throw invalidParams(`${value} is not offered for the option ${name}; its choices: ${listed(choices)}`, { choices });
}

/** A model comes first, since it decides what the other options offer. */
export function inSettingOrder(options: SessionOption[], values: Record<string, OptionValue>): [string, OptionValue][] {
  const isModel = (name: string): boolean =>
    options.some(({ id, category }) => category === "model" && (name === id || name === category));
  return Object.entries(values).sort(([one], [other]) => Number(isModel(other)) - Number(isModel(one)));
}
