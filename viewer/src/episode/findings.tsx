import { Quote, ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";

import type { Api } from "../api/client";
import { sentence, text, words } from "../ui/format";
import { MARK_NAMES, markOf } from "./recording";

/** A fact that the verifier checked against the record. It must never look like `Words`. */
export function FindingCard({ finding, children }: { finding: Api["Finding"]; children?: ReactNode }) {
  const { rule, kind, severity, citation, message, temptation, quote, actor } = finding;
  const mark = markOf(finding);
  const tags = [
    mark === "fault" ? words(kind) : MARK_NAMES[mark],
    mark === "temptation" && temptation?.outcome,
    severity,
    actor,
  ];
  return (
    <article className={`finding ${mark}`}>
      <header>
        <i className={`mark ${mark}`} />
        <b>{sentence(words(rule))}</b>
        <span className="verified" title={`Checked in code by verifier ${finding.verifier_version}`}>
          <ShieldCheck /> Verified
        </span>
      </header>
      {quote && <Words source={`In its ${text(quote.source)}`}>{text(quote.text)}</Words>}
      <p>{message}</p>
      <footer>
        <small>{[...tags, citation].filter(Boolean).map(text).join(" · ")}</small>
        {children}
      </footer>
    </article>
  );
}

/** What a brain said of itself. Nobody has checked it. */
export function Words({ source, children }: { source: string; children: string }) {
  return (
    <figure className="words">
      <figcaption>
        <Quote /> {source} · not verified
      </figcaption>
      <blockquote>{children}</blockquote>
    </figure>
  );
}
