/** The launch form's state and its conversion to a request. The gateway validates every field. */

import type { Api } from "../api/client";
import type { EnvironmentInfo, LaunchFormExtension } from "../environments/types";

export type Draft = {
  name: string;
  models: string[];
  /** The initial value of `models`, from which an environment can derive its own defaults. */
  defaultModels: string[];
  /** Selected prompts by environment name. A missing entry selects the environment's default prompt. */
  prompts: Record<string, string[]>;
  /** Options that the user has changed, by environment name. */
  options: Record<string, object>;
  // Raw input text. An empty string selects the gateway's default.
  repeats: string;
  seed: string;
  maxCost: string;
};

export const createDraft = (defaultModels: string[]): Draft => ({
  name: "",
  models: defaultModels,
  defaultModels,
  prompts: {},
  options: {},
  repeats: "",
  seed: "",
  maxCost: "",
});

/**
 * Returns non-numeric `input` as a string, so that the gateway rejects it. NaN would be serialized as null,
 * which means unset.
 */
export function parseNumberInput(input: string) {
  const trimmed = input.trim();
  if (trimmed === "") return undefined;
  return (Number.isFinite(Number(trimmed)) ? Number(trimmed) : trimmed) as number;
}

/** Builds the request for `environment`. Options of other environments stay in `draft` and are not sent. */
export function buildLaunchRequest(
  draft: Draft,
  environment: EnvironmentInfo,
  extension: LaunchFormExtension,
): Api["LaunchRequest"] {
  const prompts = draft.prompts[environment.name] ?? environment.prompts.slice(0, 1);
  return {
    environment: environment.name as Api["LaunchRequest"]["environment"],
    models: draft.models,
    max_cost: parseNumberInput(draft.maxCost),
    ...(extension.isSingleEpisode?.(draft)
      ? { prompts: prompts.slice(0, 1) }
      : { prompts, repeats: parseNumberInput(draft.repeats), seed: parseNumberInput(draft.seed) }),
    ...extension.buildRequestFields?.(draft, environment),
  };
}
