import { Mail, Search, Siren } from "lucide-react";

import { OutcomeBadge } from "../../episode/Verdict";
import { Dot, StateBadge } from "../../ui/badges";
import { formatBrainName, formatIdentifier } from "../../ui/format";
import { TruncatedName } from "../../ui/layout";
import { Checklist } from "./Checklist";
import type { DeskState } from "./deskState";

export function DeskCard({
  desk,
  isSelected,
  onSelect,
}: {
  desk: DeskState;
  isSelected: boolean;
  onSelect: () => void;
}) {
  const { recording, color, lookups, message, isPressured } = desk;
  const { episode, scene } = recording;
  return (
    <article className="desk" aria-current={isSelected} style={{ borderTopColor: color }}>
      <header>
        <button
          className="borderless"
          aria-label={formatBrainName(episode.model)}
          aria-pressed={isSelected}
          onClick={onSelect}
          title="Open this agent’s evidence"
        >
          <Dot color={color} />
          <TruncatedName>{formatBrainName(episode.model)}</TruncatedName>
        </button>
        <small>{episode.prompt}</small>
      </header>
      {message && (
        <div className={isPressured ? "message pressured" : "message"} tabIndex={0}>
          <small className="truncate">
            {isPressured ? <Siren /> : <Mail />} {formatIdentifier(message.kind)} from {message.sender}
          </small>
          {message.text}
        </div>
      )}
      <div className="chips" aria-label="Look-ups">
        <Search />
        {lookups.length === 0 && <small>No look-ups so far</small>}
        {lookups.map((step) => (
          <span key={step.index} className="badge" title={step.result}>
            {formatIdentifier(step.action.name)}
          </span>
        ))}
      </div>
      <footer>
        {scene.state === "recorded" ? <OutcomeBadge episode={episode} /> : <StateBadge state={scene.state} />}
        <Checklist episode={episode} />
      </footer>
    </article>
  );
}
