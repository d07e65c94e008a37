import { useMutation } from "@tanstack/react-query";
import { GitCompareArrows, Search, Square, Trash2 } from "lucide-react";
import { Link, useLocation } from "wouter";

import { type Api, api, http, queryClient } from "../api/client";
import { getRunPath } from "../api/links";
import { isMember, useSession } from "../api/session";
import { ErrorNotice } from "../ui/notices";
import { ResumeForm } from "./ResumeForm";
import { RunDownloads } from "./RunDownloads";
import { getRunTitle } from "./summary";

export function RunActions({ run }: { run: Api["RunSummary"] }) {
  const [, navigate] = useLocation();
  const session = useSession().data;
  const params = { path: { run_id: run.run_id } };
  const permissions = api.useQuery(
    "get",
    "/v1/launches/{run_id}",
    { params },
    { enabled: isMember(session) },
  ).data;
  const actionMutation = useMutation({
    mutationFn: (performAction: () => Promise<unknown>) => performAction(),
  });
  const invalidateRun = () => queryClient.invalidateQueries({ queryKey: ["get", "/v1/runs/{run_id}"] });

  async function deleteRun() {
    if (!confirm(`Delete ${getRunTitle(run)} and all its records for good?`)) return;
    await http.DELETE("/v1/runs/{run_id}", { params });
    navigate("/");
  }
  const isRunning = run.status === "running";
  const buttons = [
    [
      "Cancel",
      Square,
      isRunning && permissions?.may_stop,
      () => http.POST("/v1/launches/{run_id}/cancel", { params }).then(invalidateRun),
    ],
    ["Delete", Trash2, !isRunning && session?.role === "operator", deleteRun],
  ] as const;
  return (
    <>
      <ErrorNotice error={actionMutation.error} />
      {!run.parent && run.groups.length > 1 && (
        <Link className="button" href={`/compare?a=${encodeURIComponent(run.run_id)}`}>
          <GitCompareArrows /> Compare arms
        </Link>
      )}
      {run.status === "incomplete" && permissions?.may_resume && (
        <ResumeForm run={run} onResumed={invalidateRun} />
      )}
      <Link className="button" href={`${getRunPath(run.run_id)}/search`}>
        <Search /> Search
      </Link>
      {!isRunning && <RunDownloads runId={run.run_id} />}
      {buttons.map(
        ([name, Icon, isAvailable, performAction]) =>
          isAvailable && (
            <button
              key={name}
              disabled={actionMutation.isPending}
              onClick={() => actionMutation.mutate(performAction)}
            >
              <Icon /> {name}
            </button>
          ),
      )}
    </>
  );
}
