/** Converts the JSON Schema of an environment's options to form fields, and their inputs to values. */

import { parseNumberInput } from "../launch/draft";
import { capitalize, formatIdentifier } from "../ui/format";

type Schema = {
  $ref?: string;
  $defs?: Record<string, Schema>;
  anyOf?: Schema[];
  properties?: Record<string, Schema>;
  items?: Schema;
  type?: string;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  default?: unknown;
  description?: string;
};

export type OptionField = {
  name: string;
  label: string;
  description?: string;
  defaultValue: unknown;
  isList: boolean;
  /** The JSON type of the value, or of each item if `isList`. */
  type?: string;
  /** Every valid value or item, if there are few enough to list. */
  choices?: unknown[];
};

const MAX_INTEGER_CHOICES = 8;

/** Follows references and removes the `null` alternative of an optional value. */
function resolveSchema(schema: Schema, root: Schema): Schema {
  if (schema.$ref) return resolveSchema(root.$defs?.[schema.$ref.replace("#/$defs/", "")] ?? {}, root);
  const variants = schema.anyOf?.filter((variant) => variant.type !== "null");
  return variants?.length === 1 ? resolveSchema(variants[0]!, root) : schema;
}

function listChoices({ type, enum: values, minimum = -Infinity, maximum = Infinity }: Schema) {
  if (type === "boolean") return [true, false];
  const count = maximum - minimum + 1;
  if (values || type !== "integer" || count > MAX_INTEGER_CHOICES) return values;
  return Array.from({ length: count }, (_, index) => minimum + index);
}

export function listOptionFields(root: Schema): OptionField[] {
  return Object.entries(root.properties ?? {}).map(([name, property]) => {
    const schema = resolveSchema(property, root);
    const isList = schema.type === "array";
    const itemSchema = isList ? resolveSchema(schema.items ?? {}, root) : schema;
    return {
      name,
      label: capitalize(formatIdentifier(name)),
      description: property.description,
      defaultValue: property.default,
      isList,
      type: itemSchema.type,
      choices: listChoices(itemSchema),
    };
  });
}

/** Text that cannot be parsed is returned unchanged, so that the gateway rejects it with a message. */
function parseItem({ type, choices }: OptionField, text: string): unknown {
  if (choices) return choices.find((choice) => String(choice) === text) ?? text;
  if (type === "integer" || type === "number") return parseNumberInput(text);
  if (type === "string") return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** `input` is a text, or the selected choices of a list. Returns undefined to select the default. */
export function parseOptionInput(field: OptionField, input: string | string[] = "") {
  if (Array.isArray(input)) return input.map((text) => parseItem(field, text));
  if (input.trim() === "") return undefined;
  if (!field.isList || field.type === "object") return parseItem(field, input.trim());
  const items = input.split(",").map((text) => text.trim());
  return items.filter(Boolean).map((text) => parseItem(field, text));
}
