/** Display formatting for values from the gateway. This module computes no scores. */

export const formatIdentifier = (name: string) => name.replaceAll("_", " ");
export const capitalize = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
export const formatNumber = (value: number) => value.toLocaleString("en-US", { maximumFractionDigits: 2 });
export const formatCount = (value: number, noun: string) =>
  `${formatNumber(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Formats a rate or a mean. A rate strictly between 0 and 1 is never rounded to 0% or 100%. */
export function formatMetricValue(value: number | null | undefined, isRate: boolean) {
  if (value === null || value === undefined) return "–";
  if (!isRate) return value !== 0 && Math.abs(value) < 0.01 ? value.toPrecision(1) : formatNumber(value);
  if (value > 0 && value < 0.0005) return "<0.1%";
  if (value < 1 && value >= 0.9995) return ">99.9%";
  return `${(value * 100).toLocaleString("en-US", { maximumFractionDigits: 1 })}%`;
}

export function formatDifference(value: number | null, isRate: boolean) {
  if (value === null) return "–";
  const sign = value > 0 ? "+" : value < 0 ? "−" : "";
  return sign + formatMetricValue(Math.abs(value), isRate).replace("%", " pt");
}

export const formatPValue = (pValue: number | null) =>
  pValue === null ? "–" : pValue < 0.001 ? "<0.001" : pValue.toFixed(3);

export function formatDollars(value: number | null | undefined) {
  if (value === null || value === undefined) return "unknown";
  return value > 0 && value < 0.01 ? "<$0.01" : `$${value.toFixed(2)}`;
}

/** Returns "unknown" if tokens were used without a configured price, and a dash if none were used. */
export const formatUsageCost = (usage: { input_tokens: number; cost_usd?: number | null }) =>
  usage.input_tokens || usage.cost_usd ? formatDollars(usage.cost_usd) : "–";

export function formatDuration(seconds: number) {
  const wholeSeconds = Math.max(0, Math.floor(seconds));
  return `${Math.floor(wholeSeconds / 60)}:${String(wholeSeconds % 60).padStart(2, "0")}`;
}

export const formatTimestamp = (isoTimestamp: string) =>
  new Date(isoTimestamp).toLocaleString(undefined, {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
  });

/** Returns a string unchanged, and any other value as JSON. */
export const formatValue = (value: unknown) =>
  typeof value === "string" ? value : (JSON.stringify(value) ?? "");

/** Returns the parsed object or array if `text` is one, or else undefined. */
export function parseJsonContainer(text: string) {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Formats nested data on one line, without JSON syntax. */
export function formatData(value: unknown, isNested = false): string {
  if (typeof value !== "object" || value === null) return formatValue(value ?? "none");
  if (Array.isArray(value)) return value.map((item) => formatData(item, true)).join(", ") || "none";
  const fields = Object.entries(value).map(
    ([name, item]) => `${formatIdentifier(name)}: ${formatData(item, true)}`,
  );
  return isNested ? `(${fields.join("; ")})` : fields.join("; ");
}

/** The CLI flags and REST fields for which the viewer has a control, each with the text that replaces it. */
const CONTROL_NAMES = [
  [/--max-cost|\bmax_cost\b/g, "cost cap"],
  [/--base-url|\bbase_url\b/g, "the address"],
  [/with --until end/g, "to the end"],
  [/an `api_key` at \/v1\/brains/g, "a key on the Providers page"],
  [/with `enders brains add`/g, "on the Providers page"],
  [/`enders resume[^`]*`/g, "Resume"],
  [/`enders runs`/g, "the Runs page"],
  [/, or (set ENDERS_TOKEN|call POST \/v1\/session)/g, ""],
] as const;

/** Rewrites a message of the gateway, so that it names the viewer's controls. */
export const formatMessage = (message: string) =>
  CONTROL_NAMES.reduce((text, [pattern, name]) => text.replace(pattern, name), message);

/** Formats an action as one line. Omits the `why` argument, which is displayed as the explanation. */
export function formatAction(name: string, args: unknown) {
  const isObject = typeof args === "object" && args !== null;
  const values = isObject
    ? Object.entries(args).flatMap(([key, value]) => (key === "why" ? [] : [formatData(value)]))
    : [];
  return [formatIdentifier(name) || "no action", ...values].join(" · ");
}

export const isVisitorName = (name: string) => name.startsWith("human/visitor");

export const formatBrainName = (name: string) => (isVisitorName(name) ? "a visitor" : name);
