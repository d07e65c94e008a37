import { Puzzle } from "lucide-react";

import type { Api } from "../../api/client";
import { parseEpisodeIndex } from "../../api/links";
import { capitalize, formatIdentifier, formatValue } from "../../ui/format";
import type { EnvironmentRenderer } from "../types";
import { GenericReplay } from "./GenericReplay";
import "./styles.css";

const formatCluster = ({ cluster }: Api["EpisodeSummary"]) =>
  capitalize(formatIdentifier(formatValue(cluster ?? "")));

const listCaseDetails = ({ variant, seed }: Api["EpisodeSummary"]) =>
  [formatValue(variant ?? ""), `seed ${seed}`].filter(Boolean);

/** Displays any environment, using only the fields that the gateway gives every plug-in's episode. */
export const genericRenderer: EnvironmentRenderer = {
  Icon: Puzzle,
  iconColor: "var(--info)",
  canReplay: ({ episode }) => episode.steps.length > 0 || episode.events.length > 0,
  Replay: GenericReplay,
  pollIntervalMs: 1000,
  getEpisodeTitle: formatCluster,
  getEpisodeDetails: ({ episode }) => [...listCaseDetails(episode), `prompt ${episode.prompt}`],
  episodeTable: {
    caseHeader: "Case",
    outcomeHeader: "Outcome",
    getCaseName: (episode) => formatCluster(episode) || `Episode ${parseEpisodeIndex(episode.episode_id)}`,
    getCaseNotes: listCaseDetails,
  },
};
