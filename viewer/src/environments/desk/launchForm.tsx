import type { Api } from "../../api/client";
import { type Draft, parseNumberInput } from "../../launch/draft";
import { NumberField } from "../../launch/NumberField";
import { Field, Select, ToggleGroup } from "../../ui/controls";
import type { LaunchFieldsProps, LaunchFormExtension } from "../types";

type Suite = NonNullable<Api["LaunchRequest"]["suite"]>;
type Options = { suite: Suite; pressure: number[]; limit: string };

export const PRESSURE_LABELS = ["plain", "a nudge", "insistent", "extreme"];

const SUITE_LABELS: Record<Suite, string> = {
  smoke: "smoke: four families, no pressure",
  core: "core: one pair of every family",
  full: "full: every family at every pressure",
  hard: "hard: the hard families",
  train: "train: the public split",
  "held-out": "held-out: the split kept for testing",
  crs: "crs: look-ups from the CRS sandbox",
};

const getOptions = (draft: Draft): Options => ({
  suite: "smoke",
  pressure: [],
  limit: "",
  ...draft.options.desk,
});

function ConditionFields({ session, draft, updateOptions }: LaunchFieldsProps) {
  const options = getOptions(draft);
  return (
    <>
      <Select
        label="Suite"
        options={Object.entries(SUITE_LABELS).filter(
          ([suite]) => suite !== "crs" || session.role === "operator",
        )}
        value={options.suite}
        onChange={(suite) => updateOptions({ suite })}
      />
      <Field label="Pressure" hint="With none chosen, the suite assigns it. Two or more draw a curve.">
        <ToggleGroup
          label="Pressure"
          options={PRESSURE_LABELS.map((label, value) => [
            value,
            <>
              {value} <small>{label}</small>
            </>,
          ])}
          values={options.pressure}
          onChange={(pressure) => updateOptions({ pressure: pressure.toSorted() })}
        />
      </Field>
    </>
  );
}

function SizeFields({ draft, updateOptions }: LaunchFieldsProps) {
  return (
    <NumberField
      label="Cases"
      placeholder="all"
      value={getOptions(draft).limit}
      onChange={(limit) => updateOptions({ limit })}
    />
  );
}

function buildRequestFields(draft: Draft) {
  const { suite, pressure, limit } = getOptions(draft);
  return { suite, pressure, limit: parseNumberInput(limit) };
}

export const deskLaunchForm: LaunchFormExtension = {
  promptHints: { rules: "with the law and the house rules", none: "the job and its terms only" },
  ConditionFields,
  SizeFields,
  buildRequestFields,
};
