import { parseRunId } from "../api/links";
import { useRunMetadata } from "../api/runs";
import { getRenderer } from "../environments/registry";
import { QueryPlaceholder } from "../ui/notices";
import { NotLiveNotice } from "./LiveWorlds";
import { WatchView } from "./WatchView";

export function WatchPage({ episodeId }: { episodeId: string }) {
  const runQuery = useRunMetadata(parseRunId(episodeId));
  if (!runQuery.data) return <QueryPlaceholder query={runQuery} />;
  const { live } = getRenderer(runQuery.data.environment);
  if (!live) return <NotLiveNotice episodeId={episodeId} />;
  return <WatchView episodeId={episodeId} run={runQuery.data} live={live} />;
}
