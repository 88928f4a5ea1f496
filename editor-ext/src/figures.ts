/** Figures as the sidecar writes them: `~` marks an estimate, and no price is never zero. */

import type { Finding, Totals } from "./protocol";

const LEAST_DOLLARS = 0.0001;
const NOTICEABLE = { dollars: 0.005, tokens: 100 };

export function tokens(count: number, estimated = false): string {
  const [size, unit] = count >= 999_500 ? [count / 1e6, "M"] : [count / 1e3, "k"];
  const figure = count < 1000 ? String(count) : size.toFixed(size < 100 ? 1 : 0) + unit;
  return (estimated ? "~" : "") + figure;
}

export function dollars(amount: number | null | undefined, estimated = false): string {
  if (amount == null) return "unpriced";
  if (amount > 0 && amount < LEAST_DOLLARS) return `<$${LEAST_DOLLARS}`;
  return `${estimated ? "~" : ""}$${amount.toFixed(amount >= 0.1 || amount === 0 ? 2 : 4)}`;
}

/** Net, so it can be a loss: placeholders, recalls and cache rewrites cost something. */
export function saving({ saved, tokensBefore = 0, tokensAfter = 0 }: Totals): string {
  const amount = saved ?? tokensBefore - tokensAfter;
  if (Math.abs(amount) < (saved == null ? NOTICEABLE.tokens : NOTICEABLE.dollars))
    return amount > 0 ? "Next to nothing saved yet" : "Nothing saved yet";
  const size = Math.abs(amount);
  const figure = saved == null ? `${tokens(size, true)} tokens` : dollars(size, true);
  return amount > 0 ? `Saved ${figure}` : `${figure} more than without ctxsieve`;
}

/** What a reader must know to trust the dollars. */
export function caveats({ estimatedFrom = [], unpriced = 0, spent }: Totals): string[] {
  return [
    ...(estimatedFrom.length ? [`priced like ${estimatedFrom.join(", ")}`] : []),
    ...(unpriced && spent != null ? [`without ${plural(unpriced, "unpriced request")}`] : []),
  ];
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function moment(seconds: number, language: string): string {
  const time = new Date(seconds * 1000);
  const today = time.toDateString() === new Date().toDateString();
  return time.toLocaleString(language, {
    timeStyle: "short",
    dateStyle: today ? undefined : "short",
  });
}

export function describeFinding({ kind, source }: Pick<Finding, "kind" | "source">): string {
  if (kind === "private-file") return `Text of ${source ?? "a private file"}`;
  if (kind === "variable") return `The value of ${source ?? "a variable"}`;
  if (kind === "local-path") return "Your folder or user name";
  return `${kind}${source ? ` from ${source}` : ""}`;
}
