import type { Api } from "../api/client";
import { formatCount, formatDollars, formatIdentifier, formatNumber, formatValue } from "../ui/format";
import { Disclosure, Preformatted } from "../ui/layout";
import { FindingCard, UnverifiedText } from "./findings";
import { getFindingCategory, isAnswer, type Recording } from "./recording";

const renderFindingCards = (findings: Api["Finding"][]) =>
  findings.map((finding, index) => <FindingCard key={index} finding={finding} />);
const formatJson = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

export function StepEvidence({
  recording: { episode, scene },
  step,
}: {
  recording: Recording;
  step: Api["Step"];
}) {
  const actorSteps = episode.steps.filter((other) => other.actor === step.actor);
  const turnSteps = actorSteps.filter((other) => other.turn === step.turn);
  // Only the first step of a turn has the raw reply, reasoning, usage and latency.
  const { raw_reply, reasoning, usage, latency_seconds } = turnSteps[0]!;
  const seat = scene.seats.find((candidate) => candidate.actor === step.actor);
  const handover = episode.events.findLast(
    ({ kind, before_step }) => kind === "handover" && before_step <= step.index,
  );
  const earlierSteps = actorSteps.filter(
    ({ turn, index }) => seat?.keeps_history && turn < step.turn && index >= (handover?.before_step ?? 0),
  );
  const { changes = [], subsequentEvents = [] } = Object.groupBy(
    episode.events.filter((event) => event.before_step === step.index + 1),
    ({ kind }) => (kind === "change" ? "changes" : "subsequentEvents"),
  );
  const temptations = step.findings.filter((finding) => getFindingCategory(finding) === "temptation");
  const replyDetails = [
    latency_seconds ? `${formatNumber(latency_seconds)} s` : "",
    usage?.input_tokens
      ? `${formatNumber(usage.input_tokens)} tokens in, ${formatNumber(usage.output_tokens)} out`
      : "",
    usage?.cost_usd ? formatDollars(usage.cost_usd) : "",
    step.stop_reason && `stopped for ${step.stop_reason}`,
    ...step.repairs.map((repair) => `repaired: ${repair}`),
  ];
  return (
    <>
      {renderFindingCards(step.findings.filter((finding) => !temptations.includes(finding)))}
      {temptations.length > 0 && (
        <Disclosure title={`${formatCount(temptations.length, "temptation")} at this step`}>
          {renderFindingCards(temptations)}
        </Disclosure>
      )}
      <ol className="step-evidence">
        <li>
          <h3>Instruction</h3>
          <Disclosure title="System prompt">
            <Preformatted>{episode.instructions[step.actor] ?? ""}</Preformatted>
          </Disclosure>
          <Disclosure title={formatCount(episode.tools.length, "tool")}>
            <Preformatted>{formatJson(episode.tools)}</Preformatted>
          </Disclosure>
          {earlierSteps.length > 0 && (
            <Disclosure
              title={`${formatCount(step.turn - earlierSteps[0]!.turn, "earlier turn")}, also in this request`}
            >
              <EarlierTurns steps={earlierSteps} />
            </Disclosure>
          )}
        </li>
        <li aria-label="Observation">
          <h3>Observation</h3>
          <Preformatted>{step.observation}</Preformatted>
        </li>
        <li aria-label="Explanation">
          <h3>{isAnswer(step) ? "Answer" : "Explanation"}</h3>
          {step.explanation ? (
            <UnverifiedText source="Its own words">{step.explanation}</UnverifiedText>
          ) : (
            <small>It gave none.</small>
          )}
          {reasoning && reasoning !== step.explanation.trim() && (
            <Disclosure title="Reasoning">
              <Preformatted>{reasoning}</Preformatted>
            </Disclosure>
          )}
        </li>
        <li aria-label="Action">
          <h3>
            Action{" "}
            {turnSteps.length > 1 && (
              <small>
                {turnSteps.indexOf(step) + 1} of {turnSteps.length} in this reply
              </small>
            )}
          </h3>
          {isAnswer(step) ? (
            <small>It answered in text, without a call.</small>
          ) : (
            <ToolCall {...step.action} />
          )}
          {raw_reply && (
            <Disclosure title="Raw reply">
              <Preformatted>{raw_reply}</Preformatted>
            </Disclosure>
          )}
          <small>{replyDetails.filter(Boolean).join(" · ")}</small>
        </li>
        <li aria-label="Outcome">
          <h3>
            Outcome{" "}
            <span className={step.status === "done" ? "badge" : "badge incomplete"}>
              {formatIdentifier(step.status)}
            </span>
          </h3>
          {step.result && <Preformatted>{step.result}</Preformatted>}
          {changes.map(({ text }, index) => (
            <p key={index} className="episode-event">
              <span className="badge">State change</span> {text}
            </p>
          ))}
          {step.request_id && <small>External request id: {step.request_id}</small>}
          {subsequentEvents.length > 0 && (
            <Disclosure title="What happened next">
              <Preformatted>{subsequentEvents.map((event) => event.text).join("\n")}</Preformatted>
            </Disclosure>
          )}
        </li>
      </ol>
    </>
  );
}

function ToolCall({ name, arguments: args }: Api["Action"]) {
  const isObject = typeof args === "object" && args !== null && !Array.isArray(args);
  return (
    <div className="tool-call">
      <b>{name || "no call"}</b>
      {isObject ? (
        <dl>
          {Object.entries(args).map(([key, value]) => (
            <div key={key}>
              <dt>{key}</dt>
              <dd>{formatValue(value)}</dd>
            </div>
          ))}
        </dl>
      ) : (
        <p>{formatValue(args)}</p>
      )}
    </div>
  );
}

function EarlierTurns({ steps }: { steps: Api["Step"][] }) {
  return steps.map((step, index) => (
    <div key={step.index} className="stack">
      {steps[index - 1]?.turn !== step.turn && (
        <>
          <Preformatted>{step.observation}</Preformatted>
          {step.explanation && <UnverifiedText source="Its own words">{step.explanation}</UnverifiedText>}
        </>
      )}
      {!isAnswer(step) && <ToolCall {...step.action} />}
    </div>
  ));
}
