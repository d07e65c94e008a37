import { type Api, api, http, queryClient, SESSION_TOKEN_KEY } from "./client";

export const useSession = () => api.useQuery("get", "/v1/session", {}, { staleTime: 5000 });

export const isMember = (session?: Api["Session"]) =>
  session?.role === "member" || session?.role === "operator";

/** Exchanges `secret` for a session token, so that the browser never stores the secret. */
export async function signIn(secret?: string) {
  // Percent-encode the secret, because header values must be ASCII.
  // Without `secret`, the empty header prevents the middleware from sending an expired token.
  const headers = { Authorization: secret ? `Bearer ${encodeURIComponent(secret)}` : "" };
  const header = { "previous-session": localStorage.getItem(SESSION_TOKEN_KEY) ?? "" };
  const { data } = await http.POST("/v1/session", { headers, params: { header } });
  localStorage.setItem(SESSION_TOKEN_KEY, data!.bearer);
  await queryClient.resetQueries();
}

/** Revokes the session on the server. The browser discards its token even if that request fails. */
export async function signOut() {
  await http.DELETE("/v1/session").catch(() => undefined);
  localStorage.removeItem(SESSION_TOKEN_KEY);
  location.reload();
}

/** Signs in with the `#pass=` token that `enders serve` prints. An expired token is ignored. */
export async function signInFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("pass");
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  await signIn(token).catch(() => undefined);
}
