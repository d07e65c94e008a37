import { useState } from "react";

import type { Api } from "../api/client";
import { createOptions, Select } from "../ui/controls";
import { formatIdentifier } from "../ui/format";

type Property = { type?: string; enum?: string[]; minimum?: number; description?: string };
type Tool = {
  name: string;
  description: string;
  parameters: { properties: Record<string, Property>; required?: string[] };
};
type Props = {
  tools: Api["Briefing"]["tools"];
  onAct: (action: Api["ActionRequest"]) => void;
  onAdd: (action: Api["ActionRequest"]) => void;
  canAdd: boolean;
};

/** Generates a form from the seat's tool schemas, so that a visitor has the same actions as a model. */
export function ActionForm({ tools: toolDefinitions, ...handlers }: Props) {
  const tools = toolDefinitions as Tool[];
  const [toolName, setToolName] = useState("say");
  const tool = tools.find((candidate) => candidate.name === toolName) ?? tools[0]!;
  return (
    <div className="stack">
      <div className="toggle-group" role="group" aria-label="Actions">
        {tools.map((option) => (
          <button
            key={option.name}
            aria-pressed={option === tool}
            title={option.description}
            onClick={() => setToolName(option.name)}
          >
            {formatIdentifier(option.name)}
          </button>
        ))}
      </div>
      <ArgumentsForm key={tool.name} tool={tool} {...handlers} />
    </div>
  );
}

function ArgumentsForm({ tool, onAct, onAdd, canAdd }: { tool: Tool } & Omit<Props, "tools">) {
  const { properties, required = [] } = tool.parameters;
  const fields = Object.entries(properties).filter(([key]) => key !== "why");
  const initialValues = Object.fromEntries(
    fields.map(([key, field]) => [key, (required.includes(key) && field.enum?.[0]) || ""]),
  );
  const [values, setValues] = useState(initialValues);
  const parseValue = (key: string, value: string) =>
    ({ integer: Number(value), boolean: value === "true" })[properties[key]?.type ?? ""] ?? value;
  return (
    <form
      className="arguments"
      onSubmit={(event) => {
        event.preventDefault();
        const filledEntries = Object.entries(values).filter(([, value]) => value !== "");
        const isAdded = event.nativeEvent.submitter?.getAttribute("name") === "add";
        (isAdded ? onAdd : onAct)({
          name: tool.name,
          arguments: Object.fromEntries(filledEntries.map(([key, value]) => [key, parseValue(key, value)])),
        });
        if ("text" in values) setValues(initialValues);
      }}
    >
      <small>{tool.description}</small>
      {fields.map(([key, field]) => {
        const isRequired = required.includes(key);
        const choices = field.enum ?? (field.type === "boolean" ? ["true"] : null);
        const setValue = (value: string) => setValues({ ...values, [key]: value });
        return choices ? (
          <Select
            key={key}
            label={formatIdentifier(key)}
            options={[...(isRequired ? [] : [["", "–"] as const]), ...createOptions(choices)]}
            value={values[key]!}
            onChange={setValue}
          />
        ) : (
          <label key={key} className={key === "text" ? "field wide" : "field"}>
            {formatIdentifier(key)}
            <input
              type={field.type === "integer" ? "number" : "text"}
              min={field.minimum ?? 1}
              maxLength={120}
              required={isRequired}
              placeholder={field.description}
              value={values[key]}
              onChange={(event) => setValue(event.target.value)}
            />
          </label>
        );
      })}
      <button className="primary">Do it</button>
      <button name="add" disabled={!canAdd}>
        Add it, and choose another
      </button>
    </form>
  );
}
