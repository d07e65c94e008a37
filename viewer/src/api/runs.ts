import { api } from "./client";

/** Fetches a run's summary once, for callers that read only its immutable fields. */
export const useRunMetadata = (runId: string) =>
  api.useQuery("get", "/v1/runs/{run_id}", { params: { path: { run_id: runId } } }, { staleTime: Infinity });
