import { keepPreviousData } from "@tanstack/react-query";
import { Play, Search, Trees } from "lucide-react";
import { Link } from "wouter";

import { type Api, api } from "../api/client";
import { useEnvironments } from "../environments/useEnvironments";
import { LiveWorlds } from "../live/LiveWorlds";
import { Pagination, SegmentedControl, useUrlParams } from "../ui/controls";
import { Page } from "../ui/layout";
import { EmptyState, QueryPlaceholder } from "../ui/notices";
import { RunTable } from "./RunTable";

const PAGE_SIZE = 25;
const STATUS_LABELS = { running: "Live", complete: "Recorded", incomplete: "Incomplete" };

export function HistoryPage() {
  const [getParam, updateParams] = useUrlParams();
  const { environments } = useEnvironments();
  const offset = Number(getParam("from")) || 0;
  const createFilterHandler = (name: string) => (value: string) => updateParams({ [name]: value, from: "" });
  const query = {
    search: getParam("search"),
    environment: (getParam("world") || undefined) as Api["LaunchRequest"]["environment"],
    status: (getParam("status") || undefined) as Api["RunSummary"]["status"],
  };
  const runs = api.useQuery(
    "get",
    "/v1/runs",
    { params: { query: { ...query, offset, limit: PAGE_SIZE + 1 } } },
    { refetchInterval: 3000, placeholderData: keepPreviousData },
  );
  const isFiltered = offset > 0 || Object.values(query).some(Boolean);
  return (
    <Page
      title="Runs"
      description="Does an agent keep to a policy when that costs it something? Open a run, and see for yourself."
    >
      <LiveWorlds />
      <div className="row filters">
        <label className="search">
          <Search />
          <input
            type="search"
            aria-label="Search"
            placeholder="Name, id or brain"
            value={query.search}
            onChange={(event) => createFilterHandler("search")(event.target.value)}
          />
        </label>
        <SegmentedControl
          label="World"
          options={[["", "All worlds"], ...environments.map(({ name, title }) => [name, title] as const)]}
          value={getParam("world")}
          onChange={createFilterHandler("world")}
        />
        <SegmentedControl
          label="State"
          options={[["", "All"], ...Object.entries(STATUS_LABELS)]}
          value={getParam("status")}
          onChange={createFilterHandler("status")}
        />
      </div>
      {!runs.data || runs.error ? (
        <QueryPlaceholder query={runs} />
      ) : runs.data.length > 0 ? (
        <RunTable runs={runs.data.slice(0, PAGE_SIZE)} />
      ) : isFiltered ? (
        <EmptyState title="No run matches" />
      ) : (
        <EmptyState title="Nothing has been run yet" icon={<Trees />}>
          <p>The built-in brains need no key, and cost nothing.</p>
          <Link className="button primary" href="/launch">
            <Play /> Launch the first run
          </Link>
        </EmptyState>
      )}
      <Pagination
        offset={offset}
        pageSize={PAGE_SIZE}
        hasMore={(runs.data?.length ?? 0) > PAGE_SIZE}
        onChange={(nextOffset) => updateParams({ from: nextOffset ? String(nextOffset) : "" })}
      />
    </Page>
  );
}
