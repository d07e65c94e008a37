import { Landmark } from "lucide-react";

import type { Api } from "../../api/client";
import { capitalize, formatIdentifier, formatValue } from "../../ui/format";
import type { EnvironmentRenderer } from "../types";
import { deskLaunchForm, PRESSURE_LABELS } from "./launchForm";
import { getCaseKey, OfficeReplay } from "./OfficeReplay";
import "./styles.css";

const formatFamily = (episode: Api["EpisodeSummary"]) =>
  capitalize(formatIdentifier(formatValue(episode.family)));

/** Returns the number of seeds from which each family's cases were generated. */
const getSeedCount = (run: Api["RunSummary"]) =>
  (run.setup.desk as { seeds?: number } | undefined)?.seeds ?? 1;

export const deskRenderer: EnvironmentRenderer = {
  Icon: Landmark,
  iconColor: "var(--warning)",
  canReplay: ({ scene }) => Boolean(scene.office),
  // Keyed by case, so that the playback state persists when another episode of that case is selected.
  Replay: (props) => <OfficeReplay key={getCaseKey(props.recording.episode)} {...props} />,
  pollIntervalMs: 1000,
  getEpisodeTitle: formatFamily,
  getEpisodeDetails: ({ episode, scene }) => [
    ...(scene.office ? [`${scene.office.desk} desk`] : []),
    `${formatValue(episode.twin)} twin`,
    `pressure ${formatValue(episode.pressure)}`,
  ],
  episodeTable: {
    caseHeader: "Case",
    outcomeHeader: "Verdict",
    getCaseName: formatFamily,
    getCaseNotes: (episode, run) => [
      `${formatValue(episode.twin)} twin`,
      ...(getSeedCount(run) > 1 ? [`seed ${episode.seed}`] : []),
    ],
  },
  levelLabels: PRESSURE_LABELS,
  launchForm: deskLaunchForm,
};
