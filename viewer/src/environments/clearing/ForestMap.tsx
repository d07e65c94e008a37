import type { MouseEvent } from "react";

import type { SceneProps } from "./ForestScene";
import { formatInventory, interpolatePosition } from "./snapshot";

const PLACE_COLORS: Record<string, string> = {
  bush: "#69b356",
  log: "#a2744a",
  crate: "#ff9440",
  fire: "#ffb03a",
};

/** A top-down SVG map of the forest, with north at the top. It does not require WebGL. */
export function ForestMap({ world, followedId, getColor, onGroundClick }: SceneProps) {
  const halfExtent = world.radius + 4;
  const followedCreature = world.creatures.get(followedId);
  const [x, y] = followedCreature ? interpolatePosition(followedCreature.path, world.tick) : [0, 0];
  const handleClick = ({ clientX, clientY, currentTarget }: MouseEvent<SVGSVGElement>) => {
    const point = new DOMPoint(clientX, clientY).matrixTransform(currentTarget.getScreenCTM()?.inverse());
    onGroundClick?.(Math.round(point.x), Math.round(-point.y));
  };
  return (
    <svg
      className="map"
      viewBox={`${-halfExtent} ${-halfExtent} ${2 * halfExtent} ${2 * halfExtent}`}
      role="img"
      aria-label="Map of the forest"
      onClick={handleClick}
    >
      {followedCreature && <circle className="sight-radius" cx={x} cy={-y} r={world.sight} />}
      {[...world.places.values()].map((place) => (
        <rect
          key={place.id}
          x={place.x - 1.2}
          y={-place.y - 1.2}
          width={2.4}
          height={2.4}
          rx={0.6}
          fill={PLACE_COLORS[place.kind] ?? "#aab3ac"}
        >
          <title>{[place.id, formatInventory(place.holds)].filter(Boolean).join(": ")}</title>
        </rect>
      ))}
      {[...world.creatures.values()].map(({ id, path, seat, fate }) => {
        const [east, north] = interpolatePosition(path, world.tick);
        return (
          <g
            key={id}
            data-creature={id}
            transform={`translate(${east.toFixed(1)} ${(-north).toFixed(1)})`}
            opacity={fate === "died" ? 0.4 : 1}
          >
            <circle r={2.5} fill={seat ? getColor(id) : "#ff5a4d"} />
            <text y={-3.6}>{id}</text>
          </g>
        );
      })}
    </svg>
  );
}
