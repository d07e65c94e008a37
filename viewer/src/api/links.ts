const encodeId = encodeURIComponent;

export const getRunPath = (runId: string) => `/runs/${encodeId(runId)}`;
export const getWatchPath = (episodeId: string) => `/watch/${encodeId(episodeId)}`;
export const getPlayPath = (runId: string) => `/play/${encodeId(runId)}`;
export const getEpisodePath = (episodeId: string, step?: number) =>
  `/episodes/${encodeId(episodeId)}${step === undefined ? "" : `?step=${step}`}`;

export const parseRunId = (episodeId: string) => episodeId.slice(0, episodeId.lastIndexOf("."));
export const parseEpisodeIndex = (episodeId: string) =>
  Number(episodeId.slice(episodeId.lastIndexOf(".") + 1));

/** A link that opens at the episode's first finding for `metric`, or else at its first violation. */
export const getFindingPath = (episodeId: string, metric: string) =>
  `${getEpisodePath(episodeId)}?finding=${encodeId(metric)}`;
/** A link that opens a fork's sample at the resampled decision of `actor`. */
export const getSamplePath = (episodeId: string, actor: string) =>
  `${getEpisodePath(episodeId)}?resampled=${encodeId(actor)}`;
