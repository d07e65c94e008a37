/** Values derived from a run summary. */

import type { Api } from "../api/client";
import { formatBrainName, isVisitorName } from "../ui/format";

type Run = Api["RunSummary"];

export const getRunTitle = (run: Run) => run.name || run.run_id;

/** A summary does not record whether anyone took a visitor's seat, so that has the kind `visitor_seat`. */
export const getBrainKinds = (run: Run) =>
  [...run.models, ...run.lineup].map(({ name, kind }) =>
    isVisitorName(String(name)) ? "visitor_seat" : kind,
  );
export const getBrainNames = (run: Run) => [
  ...new Set([...run.models, ...run.lineup].map((model) => formatBrainName(String(model.name)))),
];

export const sumGroupField = (run: Run, field: "episodes" | "scored" | "provider_failures" | "decisions") =>
  run.groups.reduce((sum, group) => sum + group[field], 0);

/** Returns the arm's selector in the syntax of `enders compare`. */
export const buildArmSelector = (run: Run, { model, prompt, condition }: Api["GroupSummary"]) =>
  `${run.run_id}:${[`model=${model}`, `prompt=${prompt}`, condition].filter(Boolean).join(",")}`;
