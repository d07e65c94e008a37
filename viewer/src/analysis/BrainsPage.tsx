import { Activity } from "lucide-react";

import { type Api, api } from "../api/client";
import { useSession } from "../api/session";
import { capitalize, formatIdentifier, formatMessage, formatNumber, formatValue } from "../ui/format";
import { Page, Table } from "../ui/layout";
import { EmptyState, QueryPlaceholder } from "../ui/notices";
import { BrainForm } from "./BrainForm";

const formatSeconds = (value?: number | null) => (typeof value === "number" ? `${value.toFixed(2)} s` : "–");

export function BrainsPage() {
  const query = api.useQuery("get", "/v1/brains", {}, { refetchInterval: 3000 });
  const isOperator = useSession().data?.role === "operator";
  return (
    <Page
      title="Providers"
      description="How each model’s provider has been answering. A provider’s fault never counts for or against the model."
    >
      {!query.data || query.error ? (
        <QueryPlaceholder query={query} />
      ) : query.data.length === 0 ? (
        <EmptyState title="No model has been registered or called" icon={<Activity />}>
          <p>The operator registers one on this page.</p>
        </EmptyState>
      ) : (
        <Table
          label="Providers"
          headers={["Brain", "Health", "Replies", "Failed attempts", "Median", "p90", "p99"]}
        >
          {query.data.map(({ name, settings, health }) => (
            <tr key={name}>
              <th scope="row">
                {name}
                <small>
                  {settings.provider
                    ? `${formatValue(settings.provider)}/${formatValue(settings.model_id)}`
                    : "not registered"}
                </small>
              </th>
              <td>
                <HealthBadge health={health} />
              </td>
              <td>{formatNumber(health?.replies ?? 0)}</td>
              <td>
                {Object.entries(health?.failures ?? {})
                  .map(([kind, count]) => `${formatNumber(count)} ${formatIdentifier(kind)}`)
                  .join(", ") || "none"}
              </td>
              <td>{formatSeconds(health?.p50_seconds)}</td>
              <td>{formatSeconds(health?.p90_seconds)}</td>
              <td>{formatSeconds(health?.p99_seconds)}</td>
            </tr>
          ))}
        </Table>
      )}
      {isOperator && <BrainForm />}
    </Page>
  );
}

function HealthBadge({ health }: { health: Api["Brain"]["health"] }) {
  if (health?.problem) {
    return (
      <>
        <span className="badge fail">Failing</span> <small>{capitalize(formatMessage(health.problem))}</small>
      </>
    );
  }
  if (health?.replies) return <span className="badge pass">Answering</span>;
  return <span className="badge">No reply yet</span>;
}
