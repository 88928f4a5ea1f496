/** Tells the user of each alert once, whichever process raised it. */

import * as vscode from "vscode";
import type { Activity } from "./activity";
import { COPIES } from "./bundle";
import { describeFinding } from "./figures";
import { inert, plural, reason } from "./format";
import type { PlacedAlert } from "./protocol";
import type { Sidecar } from "./sidecar";

/** An alert is dated before it is stored, so each look goes back this far beyond the last. */
const OVERLAP_SECONDS = 600;
const MOST_NAMED = 3;

export class Alerts {
  /** Alerts from before this window opened are listed, but interrupt nobody. */
  private since = Date.now() / 1000;
  private told = new Set<string>();
  private readonly exposed = new Set<string>();

  constructor(
    context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
    activity: Activity,
  ) {
    activity.listen(() => this.look());
    context.subscriptions.push(
      // One without a session, as when the store is damaged, cannot be read from the store.
      sidecar.onAlert(({ session, message }) => {
        if (!session) void vscode.window.showWarningMessage(inert(message));
      }),
    );
  }

  private async look(): Promise<void> {
    if (!this.sidecar.running) return;
    try {
      const asked = Date.now() / 1000;
      const { alerts } = await this.sidecar.call("ctxsieve/editor/alerts", { since: this.since });
      const news = alerts.filter((alert) => !this.told.has(identity(alert)));
      this.told = new Set(alerts.map(identity));
      this.since = Math.max(this.since, asked - OVERLAP_SECONDS);
      this.tell(news);
    } catch (error) {
      this.sidecar.log.warn(`Alerts wait until this is mended: ${reason(error)}`);
    }
  }

  private tell(news: PlacedAlert[]): void {
    const exposures = news.filter((alert) => alert.exposure);
    for (const alert of exposures) this.exposed.add(sessionOf(alert));
    // It answers what the user has just done, so the switch for alerts does not silence it.
    if (exposures.length) void tellExposures(exposures);
    if (!vscode.workspace.getConfiguration("ctxsieve").get("alerts")) return;

    const groups = new Map<string, [PlacedAlert, ...PlacedAlert[]]>();
    for (const alert of news.filter(({ exposure, session }) => !exposure && session !== COPIES)) {
      // The next request redacts the history again, which is the same news.
      if (alert.code === "history-redacted" && this.exposed.delete(sessionOf(alert))) continue;
      const key = JSON.stringify([alert.folder, alert.lead, alert.code]);
      groups.set(key, [alert, ...(groups.get(key) ?? [])]);
    }
    for (const [latest, ...earlier] of groups.values()) void tellOne(latest, earlier.length);
  }
}

function identity({ folder, session, number, time }: PlacedAlert): string {
  return JSON.stringify([folder, session, number, time]);
}

function sessionOf({ folder, session }: PlacedAlert): string {
  return JSON.stringify([folder, session]);
}

function show({ folder, lead, session, sequence }: PlacedAlert): Thenable<unknown> {
  const request = sequence ? { session, sequence } : undefined;
  return vscode.commands.executeCommand("ctxsieve.openSession", { folder, session: lead }, request);
}

async function tellOne(alert: PlacedAlert, others: number): Promise<void> {
  const more = others ? ` Its page has ${others} more of this kind.` : "";
  const offers = alert.code === "limit-reached" ? ["Show"] : ["Show", "Pause"];
  const message = inert(`${alert.title} — ${alert.message}${more}`);
  const choice = await vscode.window.showWarningMessage(message, ...offers);
  if (choice === "Show") await show(alert);
  const session = { folder: alert.folder, session: alert.lead };
  if (choice === "Pause") await vscode.commands.executeCommand("ctxsieve.pause", session);
}

async function tellExposures(alerts: PlacedAlert[]): Promise<void> {
  const sessions = [...new Map(alerts.map((it) => [`${it.folder} ${it.lead}`, it])).values()];
  const exposures = alerts.flatMap(({ exposure }) => exposure ?? []);
  const things = [...new Set(exposures.map(describeFinding))];
  const unnamed = things.length - MOST_NAMED;
  const what = things.slice(0, MOST_NAMED).join("; ") + (unnamed > 0 ? `; ${unnamed} more` : "");
  const advice = exposures.every(({ rotate }) => rotate)
    ? "Rotate what left."
    : "Secrets that ctxsieve recognised were masked; rotate any other.";
  const [first] = sessions;
  const message =
    first && alerts.length === 1
      ? `${first.message} Session: ${first.title}`
      : `${what} left in ${plural(sessions.length, "session")} before it became private. ${advice}`;
  if (!(await vscode.window.showWarningMessage(inert(message), "Show Requests"))) return;
  const items = sessions.map((alert) => ({
    label: inert(alert.title),
    detail: inert(alert.message),
    alert,
  }));
  const chosen = items.length > 1 ? await vscode.window.showQuickPick(items) : items[0];
  if (chosen) await show(chosen.alert);
}
