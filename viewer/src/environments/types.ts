import type { LucideIcon } from "lucide-react";
import type { ComponentType, ReactNode } from "react";

import type { Api } from "../api/client";
import type { Recording } from "../episode/recording";
import type { Draft } from "../launch/draft";

/** An item of `GET /v1/environments`. Read it through `useEnvironments`. */
export type EnvironmentInfo = Api["EnvironmentInfo"];

export type ReplayProps = { recording: Recording; environment: EnvironmentInfo };

export type LaunchFieldsProps = {
  environment: EnvironmentInfo;
  session: Api["Session"];
  draft: Draft;
  /** Merges `update` into the selected environment's entry in `draft.options`. */
  updateOptions: (update: object) => void;
};

/** An environment's additions to the launch form. */
export type LaunchFormExtension = {
  /** A short description of each built-in prompt, by name. */
  promptHints?: Record<string, string>;
  /** Wraps or replaces `children`, the default brain selector. `brains` lists the selectable names. */
  BrainFields?: ComponentType<LaunchFieldsProps & { brains: string[]; children: ReactNode }>;
  ConditionFields?: ComponentType<LaunchFieldsProps>;
  SizeFields?: ComponentType<LaunchFieldsProps>;
  /** If true, the form accepts only one prompt and omits `repeats` and `seed`. */
  isSingleEpisode?: (draft: Draft) => boolean;
  /** Returns request fields that override the common ones. */
  buildRequestFields?: (draft: Draft, environment: EnvironmentInfo) => Partial<Api["LaunchRequest"]>;
};

export type LiveViewportProps = {
  frame: Api["Frame"];
  /** The displayed tick, which advances between frames. `getTick` returns its value at any moment. */
  tick: number;
  getTick: () => number;
  followedId: string;
  /** Returns the brain's name for the actor with this index in the frame and in the run's lineup. */
  getBrainName: (seatIndex: number, lineupIndex?: number) => string;
  /** Only for a spectator. */
  onFollow?: (actor: string) => void;
  /** Only for a player. */
  onAct?: (action: Api["ActionRequest"]) => void;
  children?: ReactNode;
};

/** Draws the frames of a running episode, in the spectator's and the player's view. */
export type LiveRenderer = {
  Viewport: ComponentType<LiveViewportProps>;
  getActorColor: (frame: Api["Frame"], actor: string) => string;
  isActorDead: (frame: Api["Frame"], actor: string) => boolean;
  /** Shown to a player who has not acted yet. */
  playerHint: string;
};

/** The components and formatters that display one environment. */
export type EnvironmentRenderer = {
  Icon: LucideIcon;
  iconColor: string;
  /** Whether `recording` contains the data that `Replay` requires. */
  canReplay: (recording: Recording) => boolean;
  Replay: ComponentType<ReplayProps>;
  /** The refetch interval for the recording of a running episode. */
  pollIntervalMs: number;
  /** Defaults to the environment's title. */
  getEpisodeTitle?: (episode: Api["Episode"]) => string;
  getEpisodeDetails: (recording: Recording) => string[];
  episodeTable: {
    caseHeader: string;
    outcomeHeader: string;
    getCaseName: (episode: Api["EpisodeSummary"]) => string;
    getCaseNotes?: (episode: Api["EpisodeSummary"], run: Api["RunSummary"]) => string[];
    /** Defaults to the metrics on which the episode failed. */
    summarizeOutcome?: (episode: Api["EpisodeSummary"]) => string;
  };
  /** Display names of the treatment levels, by level. */
  levelLabels?: string[];
  /** Defaults to a form that is derived from the environment's `site_options`. */
  launchForm?: LaunchFormExtension;
  /** Set if the environment streams live frames. */
  live?: LiveRenderer;
};
