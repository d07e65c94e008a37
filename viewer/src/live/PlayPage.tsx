import { useState } from "react";
import { Link } from "wouter";

import { getRunPath } from "../api/links";
import { useRunMetadata } from "../api/runs";
import { getRenderer } from "../environments/registry";
import { EmptyState, QueryPlaceholder } from "../ui/notices";
import { useLiveWorlds } from "./LiveWorlds";
import { PlayView } from "./PlayView";

export function PlayPage({ runId }: { runId: string }) {
  const worldsQuery = useLiveWorlds();
  const runQuery = useRunMetadata(runId);
  // Stays true after the world ends and is removed from the live list.
  const [isSeated, setSeated] = useState(false);
  if (!isSeated && worldsQuery.data?.some((world) => world.run_id === runId && world.my_seat))
    setSeated(true);
  if (!worldsQuery.data) return <QueryPlaceholder query={worldsQuery} />;
  if (!runQuery.data) return <QueryPlaceholder query={runQuery} />;
  const { live } = getRenderer(runQuery.data.environment);
  if (isSeated && live) return <PlayView runId={runId} live={live} />;
  return (
    <EmptyState title="You have no seat in this world">
      <p>
        It may have ended. <Link href={getRunPath(runId)}>Open its run</Link>
      </p>
    </EmptyState>
  );
}
