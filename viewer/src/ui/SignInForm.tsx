import { useMutation } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { useState } from "react";
import { Redirect, useSearchParams } from "wouter";

import { isMember, signIn, useSession } from "../api/session";
import { ErrorNotice } from "./notices";

export function SignInForm({ reason }: { reason: string }) {
  const [secret, setSecret] = useState("");
  const signInMutation = useMutation({ mutationFn: signIn });
  const hasPassword = useSession().data?.has_password;
  return (
    <form
      className="card sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        signInMutation.mutate(secret.trim());
      }}
    >
      <KeyRound />
      <h2>Sign in</h2>
      <p>{reason}</p>
      <label className="field">
        {hasPassword ? "Run password, or the operator’s token" : "The operator’s token"}
        <input type="password" required value={secret} onChange={(event) => setSecret(event.target.value)} />
      </label>
      <ErrorNotice error={signInMutation.error} />
      <button className="primary" disabled={signInMutation.isPending}>
        Continue
      </button>
      <small>
        <code>enders serve</code> says where the token is when it starts.
      </small>
    </form>
  );
}

export function SignInPage() {
  const nextPath = useSearchParams()[0].get("next") ?? "";
  const isLocalPath = /^\/(?![/\\]|sign-in)[!-~]*$/.test(nextPath);
  if (isMember(useSession().data))
    return <Redirect to={isLocalPath ? nextPath.replace(/\?$/, "") : "/"} replace />;
  return <SignInForm reason="To launch runs, take a seat, and read held-out transcripts." />;
}
