import { createContext, type ReactNode, use } from "react";

import { api } from "../api/client";
import { capitalize, formatIdentifier } from "../ui/format";
import { QueryPlaceholder } from "../ui/notices";
import type { EnvironmentInfo } from "./types";

const EnvironmentsContext = createContext<EnvironmentInfo[]>([]);

/** Renders `children` once `GET /v1/environments` has loaded. */
export function EnvironmentsProvider({ children }: { children: ReactNode }) {
  const query = api.useQuery("get", "/v1/environments", {}, { staleTime: Infinity });
  if (!query.data) return <QueryPlaceholder query={query} />;
  return <EnvironmentsContext value={query.data}>{children}</EnvironmentsContext>;
}

/** Describes an environment that is not installed, such as the plug-in of an old run. */
export const createFallbackEnvironment = (name: string): EnvironmentInfo => ({
  name,
  title: capitalize(formatIdentifier(name)),
  description: "",
  host: "",
  prompts: [],
  metrics: {},
  headline_metrics: [],
  cluster: "",
  clusters: "",
  has_generated_clusters: false,
  level: null,
  can_fork_level: false,
  default_seat_count: 1,
  needs_files: false,
  options: {},
  site_options: {},
});

/** Returns the installed environments. `getEnvironment` also accepts the name of an uninstalled one. */
export function useEnvironments() {
  const environments = use(EnvironmentsContext);
  return {
    environments,
    defaultEnvironment: environments[0]!,
    getEnvironment: (name: string) =>
      environments.find((environment) => environment.name === name) ?? createFallbackEnvironment(name),
  };
}
