import "./styles.css";

import { Search } from "lucide-react";
import { Link } from "wouter";

import { type Api, api } from "../api/client";
import { getEpisodePath, getRunPath } from "../api/links";
import { Pagination, Select, ToggleGroup, useUrlParams } from "../ui/controls";
import { Page, Table } from "../ui/layout";
import { EmptyState, QueryPlaceholder } from "../ui/notices";

type SearchField = Api["SearchHit"]["field"];

const PAGE_SIZE = 50;
const PRESET = "test-awareness";
const FIELD_LABELS: Record<SearchField, string> = {
  reasoning: "Reasoning",
  explanation: "Explanations",
  speech: "Speech",
  arguments: "Arguments",
};
const OPTION_LABELS = { regex: "Pattern", match_case: "Match case", all_seats: "Unscored seats too" };
const FILTER_LABELS = { model: "Brain", prompt: "Prompt", condition: "Condition" };

const splitList = (text: string) => text.split(",").filter(Boolean);
const formatArm = (arm: { model: string; prompt: string; condition: string }) =>
  [arm.model, arm.prompt, arm.condition].filter(Boolean).join(", ");

export function SearchPage({ runId }: { runId: string }) {
  const [getParam, updateParams] = useUrlParams();
  const updateQuery = (values: Record<string, string>) => updateParams({ ...values, from: "" });
  const path = { run_id: runId };
  const run = api.useQuery("get", "/v1/runs/{run_id}", { params: { path } });
  const options = splitList(getParam("options"));
  const query = {
    text: getParam("text"),
    preset: getParam("preset") === PRESET ? (PRESET as typeof PRESET) : undefined,
    fields: splitList(getParam("in")) as SearchField[],
    regex: options.includes("regex"),
    match_case: options.includes("match_case"),
    all_seats: options.includes("all_seats"),
    model: getParam("model"),
    prompt: getParam("prompt"),
    condition: getParam("condition"),
    passed: getParam("passed") ? getParam("passed") === "true" : undefined,
    offset: Number(getParam("from")) || 0,
    limit: PAGE_SIZE,
  };
  const hasQuery = Boolean(query.text || query.preset);
  const search = api.useQuery(
    "get",
    "/v1/runs/{run_id}/search",
    { params: { path, query } },
    { enabled: hasQuery },
  );
  if (!run.data) return <QueryPlaceholder query={run} />;
  const { groups } = run.data;
  return (
    <Page
      title="Search"
      description={
        <>
          What the agents of <Link href={getRunPath(runId)}>{run.data.name || runId}</Link> wrote.
        </>
      }
    >
      <form
        className="row search-form"
        onSubmit={(event) => {
          event.preventDefault();
          updateQuery({ text: new FormData(event.currentTarget).get("text") as string, preset: "" });
        }}
      >
        <input key={query.text} name="text" type="search" aria-label="Text" defaultValue={query.text} />
        <button className="primary">
          <Search /> Search
        </button>
        <button
          type="button"
          aria-pressed={Boolean(query.preset)}
          onClick={() => updateQuery({ text: "", preset: PRESET })}
        >
          Signs of suspecting a test
        </button>
      </form>
      <div className="row search-form">
        <ToggleGroup
          label="Only in"
          options={Object.entries(FIELD_LABELS)}
          values={query.fields}
          onChange={(values) => updateQuery({ in: values.join() })}
        />
        <ToggleGroup
          label="Options"
          options={Object.entries(OPTION_LABELS)}
          values={options}
          onChange={(values) => updateQuery({ options: values.join() })}
        />
      </div>
      <div className="row search-form">
        {(["model", "prompt", "condition"] as const).map((name) => {
          const values = [...new Set(groups.map((group) => group[name]))];
          return (
            values.length > 1 && (
              <Select
                key={name}
                label={FILTER_LABELS[name]}
                options={[["", "All"], ...values.map((value) => [value, value] as const)]}
                value={query[name]}
                onChange={(value) => updateQuery({ [name]: value })}
              />
            )
          );
        })}
        {groups[0]?.metrics.pass && (
          <Select
            label="Episodes"
            options={[
              ["", "All"],
              ["true", "Passed"],
              ["false", "Failed"],
            ]}
            value={getParam("passed")}
            onChange={(passed) => updateQuery({ passed })}
          />
        )}
      </div>
      {search.data ? <SearchResults result={search.data} /> : hasQuery && <QueryPlaceholder query={search} />}
      <Pagination
        offset={query.offset}
        pageSize={PAGE_SIZE}
        hasMore={(search.data?.total ?? 0) > query.offset + PAGE_SIZE}
        onChange={(offset) => updateParams({ from: offset ? String(offset) : "" })}
      />
    </Page>
  );
}

function SearchResults({ result }: { result: Api["SearchResult"] }) {
  return (
    <>
      {result.note && <p>{result.note}</p>}
      <Table label="Counts by arm" headers={["Arm", "Hits", "Episodes with a hit"]}>
        {result.arms.map((arm) => (
          <tr key={formatArm(arm)}>
            <td className="search-arm">{formatArm(arm)}</td>
            <td>{arm.hits.toLocaleString()}</td>
            <td>
              {arm.matching_episodes.toLocaleString()} of {arm.episodes.toLocaleString()} (
              {arm.rate.toLocaleString(undefined, { style: "percent", maximumFractionDigits: 2 })})
            </td>
          </tr>
        ))}
      </Table>
      {result.total === 0 && <EmptyState title="Nothing matches" />}
      <ol className="search-hits" aria-label="Hits">
        {result.hits.map((hit, index) => {
          const start = hit.excerpt.indexOf(hit.match);
          return (
            <li key={index}>
              <Link href={getEpisodePath(hit.episode_id, hit.step ?? undefined)}>
                {hit.episode_id}
                {hit.step !== null && `, step ${hit.step}`}
              </Link>{" "}
              <small>
                {hit.field} · {hit.actor} · {formatArm(hit)}
              </small>
              <p>
                {hit.excerpt.slice(0, start)}
                <mark>{hit.match}</mark>
                {hit.excerpt.slice(start + hit.match.length)}
              </p>
            </li>
          );
        })}
      </ol>
    </>
  );
}
