import { GitFork } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";

import { api } from "../api/client";
import { useIdempotencyHeader } from "../api/idempotency";
import { getRunPath } from "../api/links";
import { isMember, useSession } from "../api/session";
import { listOptionFields } from "../environments/optionSchema";
import { getRenderer } from "../environments/registry";
import type { EnvironmentInfo, ReplayProps } from "../environments/types";
import { createOptions, Field, SegmentedControl, Select } from "../ui/controls";
import { capitalize, formatCount, formatMessage, isVisitorName } from "../ui/format";
import { ErrorNotice } from "../ui/notices";
import { SignInForm } from "../ui/SignInForm";

type Props = ReplayProps & { step: number };

/** The levels that a fork request accepts. */
const FORK_LEVELS = [0, 1, 2, 3];

function listForkLevels({ options, level }: EnvironmentInfo) {
  const choices = listOptionFields(options).find(({ name }) => name === level)?.choices;
  return FORK_LEVELS.filter((value) => choices?.includes(value) ?? true);
}

export function ForkButton({ recording, environment, step }: Props) {
  // Capture the step index on click, because playback may continue while the dialog is open.
  const [forkStep, setForkStep] = useState<number | null>(null);
  const isSignedIn = isMember(useSession().data);
  const params = { path: { episode_id: recording.episode.episode_id } };
  const refusal = api.useQuery(
    "get",
    "/v1/launches/forks/{episode_id}",
    { params },
    { enabled: isSignedIn, staleTime: Infinity },
  ).data?.refusal;
  if (recording.scene.seats.some((seat) => isVisitorName(seat.brain))) return null;
  return (
    <>
      <button
        disabled={Boolean(refusal)}
        title={refusal ? capitalize(formatMessage(refusal)) : undefined}
        onClick={() => setForkStep(step)}
      >
        <GitFork /> Fork
      </button>
      {forkStep !== null && (
        <dialog
          ref={(dialog) => void (dialog && !dialog.open && dialog.showModal())}
          aria-label="Fork"
          onClose={() => setForkStep(null)}
        >
          {refusal ? (
            <p className="card">{capitalize(formatMessage(refusal))}.</p>
          ) : isSignedIn ? (
            <ForkForm recording={recording} environment={environment} step={forkStep} />
          ) : (
            <SignInForm reason="A fork is a new run." />
          )}
          <button className="borderless close" aria-label="Close" onClick={() => setForkStep(null)}>
            ✕
          </button>
        </dialog>
      )}
    </>
  );
}

function ForkForm({ recording: { episode }, environment, step }: Props) {
  const [, navigate] = useLocation();
  const header = useIdempotencyHeader();
  const brains = useSession().data?.brains ?? [];
  const { level: levelName, prompts: promptNames } = environment;
  const levelLabels = getRenderer(environment.name).levelLabels;
  const optionsByField: Record<string, ReturnType<typeof createOptions>> = {
    nothing: [],
    model: createOptions(brains.filter((name) => name !== episode.model)),
    ...(promptNames.length > 0 && {
      prompt: createOptions(promptNames.filter((name) => name !== episode.prompt)),
    }),
    ...(levelName &&
      environment.can_fork_level && {
        [levelName]: listForkLevels(environment)
          .filter((level) => level !== (episode[levelName] ?? episode.level))
          .map((level) => [String(level), levelLabels?.[level] ?? String(level)] as const),
      }),
  };
  const [changedField, setChangedField] = useState("nothing");
  const [selectedValue, setSelectedValue] = useState("");
  const [sampleCount, setSampleCount] = useState(20);
  const [until, setUntil] = useState<"decision" | "end">("decision");
  const options = optionsByField[changedField] ?? [];
  const value = (options.find(([optionValue]) => optionValue === selectedValue) ?? options[0])?.[0];
  const forkMutation = api.useMutation("post", "/v1/launches/forks/{episode_id}", {
    onSuccess: ({ run_id }) => navigate(getRunPath(run_id)),
  });
  const body = {
    step,
    samples: sampleCount,
    until,
    ...(value && { [changedField]: changedField === levelName ? Number(value) : value }),
  };
  return (
    <form
      className="card stack"
      onSubmit={(event) => {
        event.preventDefault();
        forkMutation.mutate({ params: { path: { episode_id: episode.episode_id }, header }, body });
      }}
    >
      <h2>Fork from step {step}</h2>
      <p className="muted">
        Everything before this step is played from the record. Then the brain is asked again.
      </p>
      <Field label="Change">
        <SegmentedControl
          label="Change"
          options={createOptions(Object.keys(optionsByField))}
          value={changedField}
          onChange={setChangedField}
        />
      </Field>
      {value && <Select label="To" options={options} value={value} onChange={setSelectedValue} />}
      <Field label="Samples">
        <SegmentedControl
          label="Samples"
          options={[1, 5, 20, 50].map((count) => [count, count])}
          value={sampleCount}
          onChange={setSampleCount}
        />
      </Field>
      <Field label="Play">
        <SegmentedControl
          label="Play"
          options={[
            ["decision", "this decision"],
            ["end", "to the end"],
          ]}
          value={until}
          onChange={setUntil}
        />
      </Field>
      <small>
        {formatCount(sampleCount * (value ? 2 : 1), "sample")} in all, each paying for{" "}
        {until === "end" ? "the rest of the episode" : "one decision"}.
      </small>
      <ErrorNotice error={forkMutation.error} />
      <button className="primary" disabled={forkMutation.isPending}>
        Start the fork
      </button>
    </form>
  );
}
