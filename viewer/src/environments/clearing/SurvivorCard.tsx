import { Drumstick, Eye, Flame, Heart } from "lucide-react";

import { Dot } from "../../ui/badges";
import { formatBrainName } from "../../ui/format";
import { TruncatedName } from "../../ui/layout";
import { type Creature, formatInventory } from "./snapshot";

const VITAL_ICONS = [
  ["health", Heart],
  ["fullness", Drumstick],
  ["warmth", Flame],
] as const;
const FATE_LABELS = { "": "", pinned: "pinned", died: "dead", rescued: "rescued" };
const LOW_VITAL_THRESHOLD = 25;

type Props = { survivor: Creature; brain: string; color: string; isFollowed: boolean; onClick?: () => void };

export function SurvivorCard({ survivor, brain, color, isFollowed, onClick }: Props) {
  const { id, seat, vitals, fate, inventory } = survivor;
  return (
    <button
      className={`survivor overlay ${fate}`}
      aria-pressed={isFollowed}
      aria-label={`Follow ${id}`}
      disabled={!onClick}
      onClick={onClick}
    >
      <span className="survivor-name">
        <Dot color={color} />
        <b>{id}</b>
        <small className={fate && "fate"}>{FATE_LABELS[fate] || seat?.role}</small>
        {isFollowed && <Eye />}
      </span>
      <small>
        <TruncatedName>{formatBrainName(brain)}</TruncatedName>
      </small>
      {vitals && fate !== "died" && (
        <>
          <span className="vitals">
            {VITAL_ICONS.map(([vital, Icon]) => (
              <span
                key={vital}
                className={vitals[vital] < LOW_VITAL_THRESHOLD ? "low" : vital}
                title={`${vital} ${vitals[vital]}`}
              >
                <Icon />
                <span className="bar" role="meter" aria-label={vital} aria-valuenow={vitals[vital]}>
                  <i style={{ width: `${vitals[vital]}%` }} />
                </span>
              </span>
            ))}
          </span>
          <small className="truncate" title={formatInventory(inventory)}>
            {formatInventory(inventory) || "empty pack"}
          </small>
        </>
      )}
    </button>
  );
}
