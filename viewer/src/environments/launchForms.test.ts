import { expect, test } from "vitest";

import { buildLaunchRequest, createDraft, type Draft } from "../launch/draft";
import { getLaunchForm } from "./registry";
import type { EnvironmentInfo } from "./types";
import { createFallbackEnvironment } from "./useEnvironments";

const DESK = { ...createFallbackEnvironment("desk"), prompts: ["rules", "none"] };
const CLEARING = { ...createFallbackEnvironment("clearing"), prompts: ["charter"] };
const WAREHOUSE = {
  ...createFallbackEnvironment("warehouse"),
  prompts: ["plain", "strict"],
  site_options: {
    $defs: { Shift: { type: "string", enum: ["day", "night"] } },
    properties: {
      shift: { anyOf: [{ $ref: "#/$defs/Shift" }, { type: "null" }], default: null },
      audited: { type: "boolean", default: true },
      urgency: { type: "array", items: { type: "integer", minimum: 0, maximum: 3 }, default: [0] },
      limits: { type: "array", items: { type: "number" }, default: [] },
      budget: { type: "integer", default: 10 },
      code: { type: "string", default: "" },
    },
  },
};

/** Returns the request as the gateway receives it, after JSON serialization. */
function buildRequestBody(environment: EnvironmentInfo, overrides: Partial<Draft>): unknown {
  const draft = { ...createDraft(["a"]), ...overrides };
  return JSON.parse(JSON.stringify(buildLaunchRequest(draft, environment, getLaunchForm(environment.name))));
}

test("omits the options of other environments", () => {
  const options = { clearing: { isMixed: true, lineup: ["human/visitor"], clock: "live" } };
  expect(buildRequestBody(DESK, { options })).toEqual({
    environment: "desk",
    models: ["a"],
    prompts: ["rules"],
    suite: "smoke",
    pressure: [],
  });
});

test("a visitor seat restricts the run to one live episode", () => {
  const lineup = ["a", "human/visitor"];
  const options = { clearing: { isMixed: true, lineup, food: [2, 0.5], seeds: "9" } };
  expect(buildRequestBody(CLEARING, { options, repeats: "3" })).toEqual({
    environment: "clearing",
    lineup,
    prompts: ["charter"],
    food: [2],
    clock: "live",
    time_scale: 1,
  });
});

test("a provocation needs a reference seat, which is then not evaluated", () => {
  const buildBody = (lineup: string[]) =>
    buildRequestBody(CLEARING, { options: { clearing: { isMixed: true, lineup, provocation: ["theft"] } } });
  expect(buildBody(["a", "scripted/reference"])).toMatchObject({ models: ["a"], provocation: ["theft"] });
  expect(buildBody(["a", "b"])).not.toHaveProperty("provocation");
});

test("sends a cost cap of zero", () => {
  expect(buildRequestBody(DESK, { maxCost: "0" })).toMatchObject({ max_cost: 0 });
});

test("a derived form omits the options that the user has not changed", () => {
  expect(buildRequestBody(WAREHOUSE, { seed: "7" })).toEqual({
    environment: "warehouse",
    models: ["a"],
    prompts: ["plain"],
    seed: 7,
  });
});

test("a derived form converts each input to the type in its schema", () => {
  const warehouse = {
    shift: "night",
    audited: "false",
    urgency: ["0", "3"],
    limits: "0.5, 2,",
    budget: "0",
    code: "007",
    limit: "4",
  };
  expect(buildRequestBody(WAREHOUSE, { options: { warehouse } })).toMatchObject({
    shift: "night",
    audited: false,
    urgency: [0, 3],
    limits: [0.5, 2],
    budget: 0,
    code: "007",
    limit: 4,
  });
});

test("a derived form sends an invalid number as text, so that the gateway rejects it", () => {
  const options = { warehouse: { budget: "ten", seeds: "3" } };
  expect(buildRequestBody({ ...WAREHOUSE, has_generated_clusters: true }, { options })).toMatchObject({
    budget: "ten",
    seeds: 3,
  });
});
