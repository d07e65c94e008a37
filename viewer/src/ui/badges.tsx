import { Armchair, Bot, CircleDashed, Disc3, Square, User, WifiOff } from "lucide-react";

const STATE_BADGES = {
  live: { name: "Live", icon: <i className="pulse" /> },
  recorded: { name: "Recorded", icon: <Disc3 /> },
  incomplete: { name: "Incomplete", icon: <CircleDashed /> },
  reconnecting: { name: "Reconnecting", icon: <WifiOff /> },
  over: { name: "Over", icon: <Square /> },
};
const STATE_BY_RUN_STATUS = { running: "live", complete: "recorded" } as const;

/** Shows the state of a run, an episode or a live view. */
export function StateBadge({
  state,
}: {
  state: keyof typeof STATE_BADGES | keyof typeof STATE_BY_RUN_STATUS;
}) {
  const kind = state === "running" || state === "complete" ? STATE_BY_RUN_STATUS[state] : state;
  return (
    <span className={`badge state ${kind}`}>
      {STATE_BADGES[kind].icon}
      {STATE_BADGES[kind].name}
    </span>
  );
}

/** Flags results that involve a person, a seat that may be vacant, or only scripted brains. */
export function KindBadges({ kinds }: { kinds: unknown[] }) {
  return (
    <>
      {kinds.includes("human") && (
        <span className="badge person">
          <User /> With a person
        </span>
      )}
      {kinds.includes("visitor_seat") && (
        <span className="badge">
          <Armchair /> With a visitor’s seat
        </span>
      )}
      {kinds.length > 0 && kinds.every((kind) => kind === "scripted") && (
        <span className="badge">
          <Bot /> Scripted
        </span>
      )}
    </>
  );
}

const SERIES_COLORS = [
  "#ff9d6c",
  "#6cc7ff",
  "#f58fd0",
  "#c4e56b",
  "#b49cff",
  "#5fe0c8",
  "#ffd766",
  "#e8e2d4",
];

export const getSeriesColor = (index: number) => SERIES_COLORS[index % SERIES_COLORS.length]!;

export const Dot = ({ color }: { color: string }) => <i className="dot" style={{ background: color }} />;
