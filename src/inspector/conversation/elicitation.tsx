// The form for an agent's `elicitation/create`: a flat schema of texts, numbers, switches and choices, or a link.
import type { VNode } from "preact";
import type { JsonObject } from "../../protocol/generated/types.js";
import { asArray, asNumber, asObject, asString } from "../../protocol/json.js";
import { label } from "../model/format.js";
import { SAFE_LINK } from "../parts/markdown.js";
import type { AnswerProps } from "./answer-props.js";

interface Field {
  name: string;
  schema: JsonObject;
  isRequired: boolean;
}

const isNumeric = ({ type }: JsonObject): boolean => type === "number" || type === "integer";

function choicesOf(schema: JsonObject): JsonObject[] {
  const { enum: plain, oneOf, anyOf } = schema.type === "array" ? asObject(schema.items) : schema;
  return [...asArray(plain).map((value) => ({ const: value })), ...asArray(oneOf ?? anyOf).map(asObject)];
}

function Control({ name, schema, isRequired }: Field): VNode {
  const choices = choicesOf(schema);
  if (schema.type === "boolean") return <input type="checkbox" name={name} defaultChecked={schema.default === true} />;
  if (choices.length === 0) {
    const field = {
      name,
      required: isRequired,
      defaultValue: asString(schema.default) ?? asNumber(schema.default)?.toString(),
    };
    if (!isNumeric(schema)) return <input type="text" {...field} />;
    const range = { min: asNumber(schema.minimum), max: asNumber(schema.maximum) };
    return <input type="number" step={schema.type === "integer" ? 1 : "any"} {...field} {...range} />;
  }
  return (
    <select name={name} required={isRequired} multiple={schema.type === "array"}>
      {schema.type !== "array" && <option value="" />}
      {choices.map((choice, index) => (
        <option
          key={index}
          value={String(choice.const)}
          selected={[schema.default].flat().includes(choice.const) || undefined}
        >
          {label(String(choice.title ?? choice.const))}
        </option>
      ))}
    </select>
  );
}

function valueIn(form: FormData, { name, schema }: Field): unknown {
  if (schema.type === "boolean") return form.has(name);
  if (schema.type === "array") return form.getAll(name);
  const text = form.get(name) || undefined;
  return text && isNumeric(schema) ? Number(text) : text;
}

export function Elicitation({ params, isDisabled, onAnswer }: AnswerProps): VNode {
  const { properties, required } = asObject(params.requestedSchema);
  const fields = Object.entries(asObject(properties)).map(
    ([name, schema]): Field => ({ name, schema: asObject(schema), isRequired: asArray(required).includes(name) }),
  );
  const url = asString(params.url);
  function submit(event: Event): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    const content = Object.fromEntries(fields.map((field) => [field.name, valueIn(form, field)]));
    onAnswer({ action: "accept", ...(url === undefined && { content }) });
  }
  return (
    <form class="elicitation" onSubmit={submit}>
      {url !== undefined && (
        <a href={SAFE_LINK.test(url) ? url : undefined} target="_blank" rel="noopener noreferrer">
          {label(url)}
        </a>
      )}
      {fields.map((field) => (
        // biome-ignore lint/a11y/noLabelWithoutControl: `Control` is one
        <label key={field.name}>
          <span>{label(asString(field.schema.title) ?? field.name)}</span>
          <Control {...field} />
          <small>{label(asString(field.schema.description) ?? "")}</small>
        </label>
      ))}
      <div class="buttons">
        <button type="submit" class="primary" disabled={isDisabled}>
          {url === undefined ? "Answer" : "Accept"}
        </button>
        <button type="button" disabled={isDisabled} onClick={() => onAnswer({ action: "decline" })}>
          Decline
        </button>
      </div>
    </form>
  );
}
