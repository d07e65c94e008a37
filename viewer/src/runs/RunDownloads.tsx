import { useMutation } from "@tanstack/react-query";
import { Download, FileText } from "lucide-react";
import { useState } from "react";

import { http } from "../api/client";
import { ErrorNotice } from "../ui/notices";

const FORMAT_LABELS = { csv: "CSV", parquet: "Parquet", jsonl: "JSON Lines" } as const;
const TABLES = [
  { label: "Episodes", table: "episodes", flat: false },
  { label: "Steps", table: "steps", flat: false },
  { label: "Flat episodes", table: "episodes", flat: true },
  { label: "Flat steps", table: "steps", flat: true },
  { label: "Findings", table: "findings", flat: true },
] as const;

const EXPORTS = [
  ...TABLES.flatMap(({ label, table, flat }) =>
    (["csv", "parquet", "jsonl"] as const).map((format) => ({
      label: `${label}, ${FORMAT_LABELS[format]}`,
      suffix: `-${table}.${format}`,
      query: { table, format, flat },
    })),
  ),
  { label: "Inspect AI log", suffix: ".json", query: { format: "inspect" as const } },
];

/** Downloads through `fetch`, because a link could not send the session token. */
export function RunDownloads({ runId }: { runId: string }) {
  const [exportIndex, setExportIndex] = useState(0);
  const path = { run_id: runId };
  const download = useMutation({
    async mutationFn(kind: "report" | "export") {
      const { suffix, query } = EXPORTS[exportIndex]!;
      const { data } = await (kind === "report"
        ? http.GET("/v1/runs/{run_id}/report", { params: { path }, parseAs: "blob" })
        : http.GET("/v1/runs/{run_id}/export", { params: { path, query }, parseAs: "blob" }));
      const link = Object.assign(document.createElement("a"), {
        href: URL.createObjectURL(data ?? new Blob()),
        download: `${runId}${kind === "report" ? ".html" : suffix}`,
      });
      link.click();
      URL.revokeObjectURL(link.href);
    },
  });
  return (
    <>
      <ErrorNotice error={download.error} />
      <button disabled={download.isPending} onClick={() => download.mutate("report")}>
        <FileText /> Report
      </button>
      <span className="row">
        <select
          aria-label="Table and format"
          value={exportIndex}
          onChange={(event) => setExportIndex(Number(event.target.value))}
        >
          {EXPORTS.map(({ label }, index) => (
            <option key={label} value={index}>
              {label}
            </option>
          ))}
        </select>
        <button disabled={download.isPending} onClick={() => download.mutate("export")}>
          <Download /> Export
        </button>
      </span>
    </>
  );
}
