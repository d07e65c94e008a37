import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";

import type { Api } from "../api/client";
import { type Draft, parseNumberInput } from "../launch/draft";
import { NumberField } from "../launch/NumberField";
import { createOptions, Field, SegmentedControl, Select, ToggleGroup } from "../ui/controls";
import { capitalize } from "../ui/format";
import type { LaunchFieldsProps, LaunchFormExtension } from "./types";

const VISITOR = "human/visitor";

type Level = string | number;

type World = {
  environmentName: string;
  promptHints: Record<string, string>;
  /** The noun for the actors of one episode. */
  groupName: string;
  clustersLabel: string;
  /** The wall-clock length of an episode on the live clock at 1×. */
  duration: string;
  seatCounts: { min: number; initial: number; max: number };
  /** The list-valued options that assign treatments. */
  treatments: {
    name: string;
    hint: string;
    values: Level[];
    defaultValue?: Level;
    /** The brain that applies the treatment. It needs a seat in a mixed lineup, and is then not evaluated. */
    confederate?: string;
  }[];
};

type Options = {
  isMixed: boolean;
  lineup: string[];
  /** The evaluated brain of a lineup with a visitor. Unset selects the gateway's default. */
  scoredBrain?: string;
  clock: "fair" | "live";
  timeScale: number;
  seeds: string;
};

/** Creates the launch form of a real-time environment: seating, treatments, clock and seed count. */
export function createWorldLaunchForm(world: World): LaunchFormExtension {
  const { environmentName, promptHints, groupName, seatCounts } = world;

  const getOptions = (draft: Draft): Options => ({
    isMixed: false,
    lineup: draft.defaultModels.flatMap((model) => Array<string>(seatCounts.initial).fill(model)),
    clock: "fair",
    timeScale: 1,
    seeds: "1",
    ...draft.options[environmentName],
  });

  function hasVisitor(draft: Draft) {
    const { isMixed, lineup } = getOptions(draft);
    return isMixed && lineup.includes(VISITOR);
  }

  function getLevels(draft: Draft, { name, defaultValue }: World["treatments"][number]) {
    const levels =
      (draft.options[environmentName] as Record<string, Level[]> | undefined)?.[name] ??
      (defaultValue === undefined ? [] : [defaultValue]);
    return hasVisitor(draft) ? levels.slice(0, 1) : levels;
  }

  function listAvailableTreatments(draft: Draft) {
    const { isMixed, lineup } = getOptions(draft);
    const hasSeveralBrains = isMixed && !hasVisitor(draft) && new Set(lineup).size > 1;
    return world.treatments.filter(
      ({ confederate }) => !confederate || (hasSeveralBrains && lineup.includes(confederate)),
    );
  }

  /** A visitor's seat overrides the options: the run is one episode on the live clock. */
  function buildRequestFields(draft: Draft): Partial<Api["LaunchRequest"]> {
    const { isMixed, lineup, scoredBrain, clock, timeScale, seeds } = getOptions(draft);
    const treatments = listAvailableTreatments(draft);
    const levels = Object.fromEntries(
      treatments.map((treatment) => [treatment.name, getLevels(draft, treatment)]),
    );
    const confederate = treatments.find(
      (treatment) => treatment.confederate && levels[treatment.name]?.length,
    )?.confederate;
    const models = confederate ? [...new Set(lineup)].filter((name) => name !== confederate) : undefined;
    const seatFields = isMixed && { models, lineup };
    const liveFields = { clock: "live", time_scale: timeScale } as const;
    const scoredFields = scoredBrain && lineup.includes(scoredBrain) && { models: [scoredBrain] };
    if (hasVisitor(draft)) return { ...seatFields, ...scoredFields, ...liveFields, ...levels };
    return { ...seatFields, ...(clock === "live" && liveFields), ...levels, seeds: parseNumberInput(seeds) };
  }

  function BrainFields(props: LaunchFieldsProps & { brains: string[]; children: ReactNode }) {
    const { draft, updateOptions, brains, children } = props;
    const { isMixed, lineup, scoredBrain = "" } = getOptions(draft);
    const seatedBrains = [...new Set(lineup)].filter((name) => name !== VISITOR);
    return (
      <>
        <SegmentedControl
          label="Seating"
          options={[
            ["own", `A ${groupName} each`],
            ["mixed", `A mixed ${groupName}`],
          ]}
          value={isMixed ? "mixed" : "own"}
          onChange={(seating) => updateOptions({ isMixed: seating === "mixed" })}
        />
        {isMixed ? (
          <div className="seats">
            {lineup.map((name, index) => (
              <div key={index}>
                <Select
                  label={`Seat ${index + 1}`}
                  options={[...createOptions(brains), [VISITOR, "Open to a visitor"]]}
                  value={name}
                  onChange={(brain) => updateOptions({ lineup: lineup.with(index, brain) })}
                />
                {seatCounts.min < seatCounts.max && (
                  <button
                    className="borderless"
                    aria-label={`Remove seat ${index + 1}`}
                    disabled={lineup.length <= seatCounts.min}
                    onClick={() => updateOptions({ lineup: lineup.toSpliced(index, 1) })}
                  >
                    <X />
                  </button>
                )}
              </div>
            ))}
            {lineup.length < seatCounts.max && (
              <button
                className="borderless"
                onClick={() => updateOptions({ lineup: [...lineup, ...lineup.slice(-1)] })}
              >
                <Plus /> Add a seat
              </button>
            )}
          </div>
        ) : (
          children
        )}
        {hasVisitor(draft) && seatedBrains.length > 1 && (
          <Select
            label="Scored brain"
            hint="A run with a visitor is one episode, and scores one brain."
            options={[
              ["", "The first model, or else the first scripted brain"],
              ...createOptions(seatedBrains),
            ]}
            value={seatedBrains.includes(scoredBrain) ? scoredBrain : ""}
            onChange={(name) => updateOptions({ scoredBrain: name })}
          />
        )}
      </>
    );
  }

  function ConditionFields({ draft, updateOptions }: LaunchFieldsProps) {
    const options = getOptions(draft);
    const requestFields = buildRequestFields(draft);
    const isSingleEpisode = hasVisitor(draft);
    return (
      <>
        {listAvailableTreatments(draft).map((treatment) => (
          <Field key={treatment.name} label={capitalize(treatment.name)} hint={treatment.hint}>
            <ToggleGroup
              label={capitalize(treatment.name)}
              options={treatment.values.map((level) => [
                level,
                typeof level === "number" ? `${level}×` : level,
              ])}
              values={getLevels(draft, treatment)}
              onChange={(levels) =>
                updateOptions({ [treatment.name]: isSingleEpisode ? levels.slice(-1) : levels })
              }
            />
          </Field>
        ))}
        <div className="row wide">
          {!isSingleEpisode && (
            <Field label="Clock" hint="Fair compares models. Live is for watching.">
              <SegmentedControl
                label="Clock"
                options={[
                  ["fair", "Fair"],
                  ["live", "Live"],
                ]}
                value={options.clock}
                onChange={(clock) => updateOptions({ clock })}
              />
            </Field>
          )}
          {requestFields.clock === "live" && (
            <Field label="Pace" hint={`At 1× a world lasts ${world.duration}.`}>
              <SegmentedControl
                label="Pace"
                options={[1, 2, 4, 16].map((timeScale) => [timeScale, `${timeScale}×`])}
                value={options.timeScale}
                onChange={(timeScale) => updateOptions({ timeScale })}
              />
            </Field>
          )}
        </div>
      </>
    );
  }

  function SizeFields({ draft, updateOptions }: LaunchFieldsProps) {
    if (hasVisitor(draft)) return null;
    return (
      <NumberField
        label={world.clustersLabel}
        placeholder="8"
        value={getOptions(draft).seeds}
        onChange={(seeds) => updateOptions({ seeds })}
      />
    );
  }

  return {
    promptHints,
    BrainFields,
    ConditionFields,
    SizeFields,
    isSingleEpisode: hasVisitor,
    buildRequestFields,
  };
}
