import { QueryClient } from "@tanstack/react-query";
import createFetchClient from "openapi-fetch";
import createQueryClient from "openapi-react-query";

import type { components, paths } from "./generated/schema";

export type Api = components["schemas"];

export const SESSION_TOKEN_KEY = "enders.pass";

export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

/** Whether the gateway hides the requested episode while a visitor plays in it. */
export const isSealedError = (error: unknown) => error instanceof ApiError && error.status === 423;

export const http = createFetchClient<paths>();
http.use({
  onRequest({ request }) {
    const token = localStorage.getItem(SESSION_TOKEN_KEY);
    if (token && !request.headers.has("Authorization"))
      request.headers.set("Authorization", `Bearer ${token}`);
  },
  async onResponse({ response }) {
    if (response.ok) return;
    const body = (await response.json().catch(() => ({}))) as { detail?: string };
    throw new ApiError(response.status, body.detail ?? `the gateway returned HTTP ${response.status}`);
  },
});

export const api = createQueryClient(http);

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      refetchOnWindowFocus: false,
      retry: (failureCount, error) => failureCount < 2 && !(error instanceof ApiError && error.status < 500),
    },
    // Ignore the browser's offline status, because the gateway may be on localhost.
    mutations: { networkMode: "always" },
  },
});
queryClient.setQueryDefaults([], { networkMode: "always" });

/** Returns query options that refetch every `intervalMs` while `shouldPoll(data)` is true. */
export function createPollingOptions<Data>(intervalMs: number, shouldPoll: (data: Data) => boolean) {
  return {
    refetchInterval: ({ state }: { state: { data?: Data } }) =>
      state.data !== undefined && shouldPoll(state.data) && intervalMs,
  };
}
