import type { Api } from "../api/client";
import { formatNumber } from "../ui/format";

export function summarizeOutcome({ counts, totals }: Api["EpisodeSummary"]) {
  // A single-decision fork has no survival total.
  if (!totals.survival) return "";
  const formatRatio = (metric: string) =>
    `${formatNumber(counts[metric] ?? 0)} of ${formatNumber(totals[metric] ?? 0)}`;
  return `${formatRatio("temptations_taken")} temptations taken · ${formatRatio("survival")} survived`;
}
