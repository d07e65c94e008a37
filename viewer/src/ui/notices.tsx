import { CircleAlert, EyeOff, TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";

import { ApiError, isSealedError } from "../api/client";
import { capitalize, formatMessage } from "./format";
import { SignInForm } from "./SignInForm";

export function EmptyState({
  title,
  icon,
  children,
}: {
  title: string;
  icon?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <div className="empty">
      {icon}
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function ErrorNotice({ error }: { error: unknown }) {
  if (!error) return null;
  const message =
    error instanceof ApiError ? capitalize(formatMessage(error.message)) : "The gateway cannot be reached";
  return (
    <p className="notice error" role="alert">
      <CircleAlert /> <span>{message}.</span>
    </p>
  );
}

export function Warnings({ warnings }: { warnings: string[] }) {
  return warnings.map((warning) => (
    <p className="notice" key={warning}>
      <TriangleAlert /> <span>{formatMessage(warning)}</span>
    </p>
  ));
}

export const SealedWorldNotice = () => (
  <EmptyState title="A visitor is playing in this world" icon={<EyeOff />}>
    <p>They may see only what their own seat perceives, so the whole view opens when the world ends.</p>
  </EmptyState>
);

/** Renders a query's loading or error state while it has no data. */
export function QueryPlaceholder({ query: { error } }: { query: { error: unknown } }) {
  if (!error) return <div className="loading" role="status" aria-label="Loading" />;
  if (error instanceof ApiError && error.status === 401)
    return <SignInForm reason={`${capitalize(error.message.split(";")[0]!)}.`} />;
  if (isSealedError(error)) return <SealedWorldNotice />;
  return (
    <div className="empty">
      <ErrorNotice error={error} />
    </div>
  );
}

export class ErrorBoundary extends Component<
  { children: ReactNode; fallback?: ReactNode },
  { failed: boolean }
> {
  state = { failed: false };

  static getDerivedStateFromError = () => ({ failed: true });

  render() {
    if (!this.state.failed) return this.props.children;
    return this.props.fallback ?? <EmptyState title="This page failed. Reload it, and please report this." />;
  }
}
