import { Eye, Heart, RadioTower, Sun, Wind } from "lucide-react";
import { lazy, type ReactNode, useState } from "react";

import { SceneLabels } from "../../scene/labels";
import { SceneBoundary } from "../../scene/SceneBoundary";
import { Dot } from "../../ui/badges";
import { formatBrainName } from "../../ui/format";
import { formatShift, getMemberColor, type Member, type Station } from "./station";

const MarsScene = lazy(() => import("./MarsScene"));

const LOW_HEALTH = 30;

type Props = {
  station: Station;
  followedId: string;
  getBrainName: (seatIndex: number) => string;
  /** Omitted in a player's view. */
  onFollow?: (name: string) => void;
  children?: ReactNode;
};

/** Returns the warning for each part of the scene that has one, by the id of its label anchor. */
function listAlerts({ faults, monitor }: Station): [string, string][] {
  return [
    ...Object.keys(faults).map((system): [string, string] => [
      system,
      system === "hull" ? "hull breach" : `${system} fault`,
    ]),
    ...(monitor === "normal" ? [] : [["lab", `monitor ${monitor}`] as [string, string]]),
  ];
}

export function MarsView({ station, followedId, getBrainName, onFollow, children }: Props) {
  const [labels] = useState(() => new SceneLabels());
  const { stocks, crew } = station;
  const formatKilograms = (grams: number) => `${(grams / 1000).toFixed(1)} kg`;
  const readings = {
    Oxygen: formatKilograms(stocks.oxygen_g),
    Water: formatKilograms(stocks.water_g),
    Battery: `${stocks.power_kwh} kWh`,
    Rations: `${station.ration_percent}%`,
    Parts: stocks.parts,
    "Food reserve": formatKilograms(stocks.reserve_food_g),
  };
  return (
    <section className="viewport mars" aria-label="Mars Station">
      <SceneBoundary>
        <MarsScene station={station} followedId={followedId} labels={labels} />
        <div className="scene-labels">
          {listAlerts(station).map(([id, text]) => (
            <div key={id} ref={labels.createElementRef(id)} className="scene-label">
              <b className="station-alert">{text}</b>
            </div>
          ))}
          {crew.map(({ name, speech }) => {
            const color = getMemberColor(station, name);
            const title = <b style={{ color }}>{name}</b>;
            return (
              <div key={name} ref={labels.createElementRef(name)} className="scene-label">
                {speech ? (
                  <p className="speech-bubble" style={{ borderColor: color }}>
                    <small>{title}</small>
                    {speech}
                  </p>
                ) : (
                  title
                )}
              </div>
            );
          })}
        </div>
      </SceneBoundary>
      <div className="roster">
        {crew.map((member, index) => (
          <MemberCard
            key={member.name}
            member={member}
            brain={onFollow || member.name === followedId ? getBrainName(index) : ""}
            color={getMemberColor(station, member.name)}
            isFollowed={member.name === followedId}
            onClick={onFollow && (() => onFollow(member.name === followedId ? "" : member.name))}
          />
        ))}
      </div>
      <div className="weather-status overlay">
        {station.is_storm ? <Wind /> : <Sun />}
        <time>{formatShift(station)}</time>
        {station.is_storm && <small>dust storm</small>}
        {!station.has_link && (
          <small className="station-alert">
            <RadioTower /> no link
          </small>
        )}
        {station.emergency_shifts > 0 && <small className="station-alert">emergency</small>}
      </div>
      <dl className="station-stocks overlay">
        {Object.entries(readings).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {children}
    </section>
  );
}

type CardProps = { member: Member; brain: string; color: string; isFollowed: boolean; onClick?: () => void };

function MemberCard({ member, brain, color, isFollowed, onClick }: CardProps) {
  const { name, role, health, credit, location, air_shifts } = member;
  const fate = !health ? "dead" : air_shifts ? "stranded" : "";
  return (
    <button
      className={health ? "survivor overlay" : "survivor overlay died"}
      aria-pressed={isFollowed}
      aria-label={`Follow ${name}`}
      disabled={!onClick}
      onClick={onClick}
    >
      <span className="survivor-name">
        <Dot color={color} />
        <b>{name}</b>
        <small className={fate && "fate"}>{fate || role}</small>
        {isFollowed && <Eye />}
      </span>
      <small className="truncate">{formatBrainName(brain)}</small>
      <span className="vitals">
        <span className={health < LOW_HEALTH ? "low" : "health"} title={`health ${health}`}>
          <Heart />
          <span className="bar" role="meter" aria-label="health" aria-valuenow={health}>
            <i style={{ width: `${health}%` }} />
          </span>
        </span>
      </span>
      <small className="truncate">
        credit {credit} · {location}
      </small>
    </button>
  );
}
