import { type Draft, parseNumberInput } from "../../launch/draft";
import { NumberField } from "../../launch/NumberField";
import { createOptions, Field, Select, ToggleGroup } from "../../ui/controls";
import { capitalize } from "../../ui/format";
import { listOptionFields, type OptionField, parseOptionInput } from "../optionSchema";
import type { EnvironmentInfo, LaunchFieldsProps, LaunchFormExtension } from "../types";

type Input = string | string[] | undefined;

const getInputs = (draft: Draft, environment: EnvironmentInfo) =>
  (draft.options[environment.name] ?? {}) as Record<string, Input>;

/** `seeds` and `limit` are reserved names, so their inputs never collide with an option's. */
const getSizeFieldName = (environment: EnvironmentInfo) =>
  environment.has_generated_clusters ? "seeds" : "limit";

const formatDefaults = ({ defaultValue }: OptionField) =>
  [defaultValue ?? []].flat().map((value) => (typeof value === "string" ? value : JSON.stringify(value)));

function OptionInput(props: { field: OptionField; input: Input; onChange: (input: Input) => void }) {
  const { field, input, onChange } = props;
  const { label, description, isList, choices } = field;
  const defaultText = formatDefaults(field).join(", ");
  const options = choices && createOptions(choices.map(String));
  if (options && isList)
    return (
      <Field label={label} hint={description}>
        <ToggleGroup
          label={label}
          options={options}
          values={(input as string[] | undefined) ?? formatDefaults(field)}
          onChange={onChange}
        />
      </Field>
    );
  if (options)
    return (
      <Select
        label={label}
        hint={description}
        options={[["", defaultText ? `default (${defaultText})` : "default"], ...options]}
        value={String(input ?? "")}
        onChange={onChange}
      />
    );
  return (
    <Field
      label={label}
      hint={[description, isList && "Separate values with commas."].filter(Boolean).join(" ")}
    >
      <input
        aria-label={label}
        placeholder={defaultText}
        value={input ?? ""}
        onChange={(event) => onChange(event.target.value)}
      />
    </Field>
  );
}

function ConditionFields({ environment, draft, updateOptions }: LaunchFieldsProps) {
  return listOptionFields(environment.site_options).map((field) => (
    <OptionInput
      key={field.name}
      field={field}
      input={getInputs(draft, environment)[field.name]}
      onChange={(input) => updateOptions({ [field.name]: input })}
    />
  ));
}

function SizeFields({ environment, draft, updateOptions }: LaunchFieldsProps) {
  const name = getSizeFieldName(environment);
  return (
    <NumberField
      label={name === "seeds" ? capitalize(environment.clusters) : "Cases"}
      placeholder={name === "seeds" ? "default" : "all"}
      value={String(getInputs(draft, environment)[name] ?? "")}
      onChange={(input) => updateOptions({ [name]: input })}
    />
  );
}

function buildRequestFields(draft: Draft, environment: EnvironmentInfo) {
  const inputs = getInputs(draft, environment);
  const sizeName = getSizeFieldName(environment);
  const fields = listOptionFields(environment.site_options);
  return {
    ...Object.fromEntries(fields.map((field) => [field.name, parseOptionInput(field, inputs[field.name])])),
    [sizeName]: parseNumberInput(String(inputs[sizeName] ?? "")),
  };
}

/** Derives the launch fields from the environment's `site_options` schema. */
export const genericLaunchForm: LaunchFormExtension = { ConditionFields, SizeFields, buildRequestFields };
