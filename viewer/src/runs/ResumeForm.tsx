import { Play } from "lucide-react";
import { useState } from "react";

import { type Api, api } from "../api/client";
import { parseNumberInput } from "../launch/draft";
import { NumberField } from "../launch/NumberField";
import { ErrorNotice } from "../ui/notices";

/** Resumes `run`. If it has a cost cap, the user can replace that. */
export function ResumeForm({ run, onResumed }: { run: Api["RunSummary"]; onResumed: () => unknown }) {
  const [maxCost, setMaxCost] = useState("");
  const resumeMutation = api.useMutation("post", "/v1/launches/{run_id}/resume", { onSuccess: onResumed });
  return (
    <form
      className="row resume"
      onSubmit={(event) => {
        event.preventDefault();
        const params = { path: { run_id: run.run_id } };
        resumeMutation.mutate({ params, body: { max_cost: parseNumberInput(maxCost) } });
      }}
    >
      <ErrorNotice error={resumeMutation.error} />
      {run.max_cost_usd !== null && (
        <NumberField
          label="Cost cap, $"
          inputMode="decimal"
          placeholder={String(run.max_cost_usd)}
          value={maxCost}
          onChange={setMaxCost}
        />
      )}
      <button className="primary" disabled={resumeMutation.isPending}>
        <Play /> Resume
      </button>
    </form>
  );
}
