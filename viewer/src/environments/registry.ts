import { clearingRenderer } from "./clearing/renderer";
import { deskRenderer } from "./desk/renderer";
import { genericLaunchForm } from "./generic/launchForm";
import { genericRenderer } from "./generic/renderer";
import { marsRenderer } from "./mars/renderer";
import type { EnvironmentRenderer } from "./types";

const RENDERERS = new Map<string, EnvironmentRenderer>([
  ["desk", deskRenderer],
  ["clearing", clearingRenderer],
  ["mars", marsRenderer],
]);

/** Returns the renderer registered for `environmentName`, or else the generic renderer. */
export const getRenderer = (environmentName: string) => RENDERERS.get(environmentName) ?? genericRenderer;

export const getLaunchForm = (environmentName: string) =>
  getRenderer(environmentName).launchForm ?? genericLaunchForm;
