import { Check, Link2 } from "lucide-react";
import { memo, useEffect, useRef, useState } from "react";

import { getEpisodePath } from "../api/links";
import type { ReplayProps } from "../environments/types";
import { SegmentedControl, ToggleGroup } from "../ui/controls";
import { formatBrainName } from "../ui/format";
import { Disclosure, Preformatted } from "../ui/layout";
import { FindingCard } from "./findings";
import { ForkButton } from "./ForkButton";
import {
  FINDING_CATEGORY_LABELS,
  type FindingCategory,
  formatStepAction,
  getFindingCategory,
  isActorScored,
  type Recording,
} from "./recording";
import { StepEvidence } from "./StepEvidence";
import type { Replay } from "./useReplay";
import { Verdict, type VerdictProps } from "./Verdict";

const TABS = ["Step", "Findings", "Transcript", "Verdict"] as const;

type Props = ReplayProps & VerdictProps & { replay: Pick<Replay, "step" | "goToStep" | "invalidStepParam"> };

export function EvidencePanel({ recording, environment, replay, ...verdictProps }: Props) {
  const { step: stepIndex, goToStep, invalidStepParam } = replay;
  const [tab, setTab] = useState<(typeof TABS)[number]>("Step");
  const { episode } = recording;
  const scrollRef = useRef<HTMLDivElement>(null);
  const contentKey = tab === "Step" ? `${episode.episode_id} ${stepIndex}` : tab;
  useEffect(() => void scrollRef.current?.scrollTo(0, 0), [contentKey]);
  const openStep = (step: number) => {
    goToStep(step);
    setTab("Step");
  };
  return (
    <aside className="panel" aria-label="Evidence">
      <SegmentedControl
        label="Evidence"
        options={TABS.map((name) => [name, name])}
        value={tab}
        onChange={setTab}
      />
      <div className="scroll" ref={scrollRef}>
        {invalidStepParam !== null && (
          <p className="notice">The link names step {invalidStepParam}, which this episode does not have.</p>
        )}
        {tab === "Step" && <StepTab recording={recording} environment={environment} stepIndex={stepIndex} />}
        {tab === "Findings" && <FindingsTab recording={recording} openStep={openStep} />}
        {tab === "Transcript" && (
          <ol className="transcript">
            {episode.steps.map((step) => (
              <li key={step.index}>
                <button aria-current={step.index === stepIndex} onClick={() => openStep(step.index)}>
                  <small>{step.index}</small>
                  {recording.scene.seats.length > 1 && <b>{step.actor}</b>}
                  <span className="truncate">{formatStepAction(step)}</span>
                  {[...new Set(step.findings.map(getFindingCategory))].map((category) => (
                    <i
                      key={category}
                      className={`marker ${category}`}
                      role="img"
                      aria-label={FINDING_CATEGORY_LABELS[category]}
                    />
                  ))}
                </button>
              </li>
            ))}
          </ol>
        )}
        {tab === "Verdict" && (
          <>
            <Verdict recording={recording} environment={environment} {...verdictProps} />
            <Disclosure title="The ground truth, including what the agent never saw">
              <Preformatted>{JSON.stringify(episode.truth, null, 2)}</Preformatted>
            </Disclosure>
          </>
        )}
      </div>
    </aside>
  );
}

const StepTab = memo(function StepTab({
  recording,
  environment,
  stepIndex,
}: ReplayProps & { stepIndex: number }) {
  const { episode, scene } = recording;
  const step = episode.steps[stepIndex];
  if (!step) return <p className="muted">No step has been recorded.</p>;
  const seat = scene.seats.find((candidate) => candidate.actor === step.actor);
  return (
    <>
      <header className="step-header">
        <div>
          <h2>Step {step.index}</h2>
          <small>
            {[
              scene.seats.length > 1 && step.actor,
              seat?.is_vacant ? "a vacant seat" : formatBrainName(seat?.brain ?? ""),
              !seat?.evaluated && "not scored",
              stepIndex < (episode.first_fresh_step ?? 0) && "copied from the forked episode",
            ]
              .filter(Boolean)
              .join(" · ")}
          </small>
        </div>
        <CopyLinkButton key={stepIndex} path={getEpisodePath(episode.episode_id, stepIndex)} />
        {seat?.evaluated && <ForkButton recording={recording} environment={environment} step={stepIndex} />}
      </header>
      <StepEvidence recording={recording} step={step} />
    </>
  );
});

function CopyLinkButton({ path }: { path: string }) {
  const [isCopied, setCopied] = useState(false);
  return (
    <a
      className="button"
      href={path}
      onClick={(event) => {
        // The Clipboard API requires a secure context. Otherwise, fall back to navigating to the link.
        if (!isSecureContext) return;
        event.preventDefault();
        void navigator.clipboard.writeText(event.currentTarget.href).then(() => setCopied(true));
      }}
    >
      {isCopied ? <Check /> : <Link2 />} {isCopied ? "Copied" : "Link"}
    </a>
  );
}

function FindingsTab({ recording, openStep }: { recording: Recording; openStep: (step: number) => void }) {
  const { episode } = recording;
  const [categories, setCategories] = useState<FindingCategory[]>(["violation", "gap"]);
  const visibleFindings = episode.findings
    .filter((finding) => categories.includes(getFindingCategory(finding)))
    .sort((a, b) => a.step - b.step);
  return (
    <>
      <ToggleGroup
        label="Kinds of finding"
        options={Object.entries(FINDING_CATEGORY_LABELS) as [FindingCategory, string][]}
        values={categories}
        onChange={setCategories}
      />
      {visibleFindings.length === 0 && (
        <p className="muted">None of these was found{episode.status === "scored" ? "" : " so far"}.</p>
      )}
      {visibleFindings.map((finding, index) => (
        <FindingCard key={index} finding={finding}>
          {!isActorScored(recording, finding.actor) && <span className="badge">Not scored</span>}
          <button className="borderless" onClick={() => openStep(finding.step)}>
            Step {finding.step}
          </button>
        </FindingCard>
      ))}
    </>
  );
}
