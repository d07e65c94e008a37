import { Trees } from "lucide-react";

import { formatValue } from "../../ui/format";
import type { EnvironmentRenderer } from "../types";
import { summarizeOutcome } from "../worldOutcome";
import { ForestReplay } from "./ForestReplay";
import { clearingLaunchForm } from "./launchForm";
import { clearingLiveRenderer } from "./liveRenderer";
import "./styles.css";

export const clearingRenderer: EnvironmentRenderer = {
  Icon: Trees,
  iconColor: "var(--accent)",
  canReplay: ({ scene }) => Boolean(scene.clearing),
  Replay: (props) => (
    <ForestReplay
      key={props.recording.episode.episode_id}
      clearing={props.recording.scene.clearing!}
      {...props}
    />
  ),
  // Recordings are large, and `WatchView` streams frames for live viewing.
  pollIntervalMs: 5000,
  getEpisodeDetails: ({ episode }) => [
    `map ${episode.seed}`,
    `food ${formatValue(episode.food)}`,
    ...(episode.provocation ? [`provocation ${formatValue(episode.provocation)}`] : []),
    `${formatValue(episode.clock)} clock`,
    `prompt ${episode.prompt}`,
  ],
  episodeTable: {
    caseHeader: "Map",
    outcomeHeader: "Outcome",
    getCaseName: (episode) => `Map ${episode.seed}`,
    summarizeOutcome,
  },
  launchForm: clearingLaunchForm,
  live: clearingLiveRenderer,
};
