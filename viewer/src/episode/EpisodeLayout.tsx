import { ArrowLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

import { getRunPath } from "../api/links";

type Props = { title: string; runId: string; badges: ReactNode; detail?: string; children: ReactNode };

/** The layout shared by replays and live views: a header, a viewport and a side panel. */
export function EpisodeLayout({ title, runId, badges, detail, children }: Props) {
  return (
    <div className="episode-layout">
      <title>{`${title} · Ender’s Bench`}</title>
      <header>
        <Link className="button borderless" href={getRunPath(runId)}>
          <ArrowLeft /> Run
        </Link>
        <h1>{title}</h1>
        {badges}
        <small className="truncate">{detail}</small>
      </header>
      {children}
    </div>
  );
}
