// Generated from protocol/schema.json by `make generate`. Do not edit.

export const WIRE_VERSION = 1;

export interface Protocol {
  /**
   * Gives agents the best cover that they allow, by editing their settings and the shell's.
   */
  "ctxsieve/agents/protect": {
    params: CoverParams;
    result: CoverResult;
  };
  /**
   * Each agent's level of cover, its latest traffic, and sessions that bypassed ctxsieve.
   */
  "ctxsieve/agents/status": {
    params: AgentsStatusParams;
    result: AgentsStatus;
  };
  /**
   * Undoes what `protect` did.
   */
  "ctxsieve/agents/unprotect": {
    params: CoverParams;
    result: CoverResult;
  };
  /**
   * Redact and compact a provider request.
   */
  "ctxsieve/context/bundle": {
    params: BundleParams;
    result: BundleResult;
  };
  /**
   * Get back text that was cut, redacted.
   */
  "ctxsieve/context/recall": {
    params: RecallParams;
    result: RecallResult;
  };
  /**
   * List every alert since a time, whichever process raised it.
   */
  "ctxsieve/editor/alerts": {
    params: SinceParams;
    result: AlertsResult;
  };
  /**
   * Show what a request sent, beside what was cut from it.
   */
  "ctxsieve/editor/compare": {
    params: CompareParams;
    result: CompareResult;
  };
  /**
   * Say what an editor should watch.
   */
  "ctxsieve/editor/describe": {
    params: NoParams;
    result: DescribeResult;
  };
  /**
   * List models with known prices.
   */
  "ctxsieve/editor/models": {
    params: NoParams;
    result: ModelsResult;
  };
  /**
   * Show a document as an agent that read it would get it.
   */
  "ctxsieve/editor/preview": {
    params: PreviewParams;
    result: RedactResult;
  };
  /**
   * List the sessions of every folder, each with its side agents.
   */
  "ctxsieve/editor/sessions": {
    params: ListSessionsParams;
    result: OverviewResult;
  };
  /**
   * List a session's requests with their actions and dollars.
   */
  "ctxsieve/editor/timeline": {
    params: TimelineParams;
    result: TimelineResult;
  };
  /**
   * List what left and what was withheld.
   */
  "ctxsieve/ledger/list": {
    params: LedgerParams;
    result: LedgerResult;
  };
  /**
   * Record the provider's usage for a request, which then replaces the estimate.
   */
  "ctxsieve/ledger/record": {
    params: UsageParams;
    result: UsageResult;
  };
  /**
   * Show what one request sent.
   */
  "ctxsieve/ledger/show": {
    params: RequestParams;
    result: SentResult;
  };
  /**
   * Remove a memory entry from disk.
   */
  "ctxsieve/memory/delete": {
    params: MemoryNameParams;
    result: MemoryEntry;
  };
  /**
   * List the workspace's memory.
   */
  "ctxsieve/memory/list": {
    params: ListMemoryParams;
    result: ListMemoryResult;
  };
  /**
   * Add a memory entry, or replace the one of that name.
   */
  "ctxsieve/memory/put": {
    params: PutMemoryParams;
    result: MemoryEntry;
  };
  /**
   * Redact and shorten one tool output.
   */
  "ctxsieve/output/compact": {
    params: CompactParams;
    result: CompactResult;
  };
  /**
   * Let one detected secret through from now on, in the user's own settings.
   */
  "ctxsieve/privacy/allow": {
    params: AllowParams;
    result: Rules;
  };
  /**
   * Tell whether a path is private, and by which rule.
   */
  "ctxsieve/privacy/explain": {
    params: ExplainParams;
    result: ExplainResult;
  };
  /**
   * List the privacy rules in force.
   */
  "ctxsieve/privacy/list": {
    params: NoParams;
    result: Rules;
  };
  /**
   * Make paths and variables private, for good and in every process.
   */
  "ctxsieve/privacy/register": {
    params: RegisterParams;
    result: Rules;
  };
  /**
   * Remove rules that were registered.
   */
  "ctxsieve/privacy/unregister": {
    params: UnregisterParams;
    result: Rules;
  };
  /**
   * Show what each tool, MCP server, skill and instruction file costs, and which were never used.
   */
  "ctxsieve/prompt/costs": {
    params: NoParams;
    result: PromptCostsResult;
  };
  /**
   * Open an address that bundles requests, forwards them, and restores and records the replies.
   */
  "ctxsieve/proxy/listen": {
    params: ListenParams;
    result: ListenResult;
  };
  /**
   * What the requests through those addresses cost and saved, and what was withheld.
   */
  "ctxsieve/proxy/summary": {
    params: ProxySummaryParams;
    result: ProxySummary;
  };
  /**
   * Make the tool calls in a provider's reply ready to run, or refuse them.
   */
  "ctxsieve/reply/restore": {
    params: ReplyParams;
    result: ReplyResult;
  };
  /**
   * A live session needs attention.
   */
  "ctxsieve/session/alert": {
    params: SessionAlert;
  };
  /**
   * Add conclusions to the progress note, and pin messages.
   */
  "ctxsieve/session/annotate": {
    params: AnnotateParams;
    result: AnnotateResult;
  };
  /**
   * Add messages without resending history. A retry is harmless.
   */
  "ctxsieve/session/append": {
    params: AppendParams;
    result: AppendResult;
  };
  /**
   * Say what happened since a known state.
   */
  "ctxsieve/session/delta": {
    params: DeltaParams;
    result: DeltaResult;
  };
  /**
   * Remove a session's text from disk.
   */
  "ctxsieve/session/forget": {
    params: SessionParams;
    result: ForgetResult;
  };
  /**
   * List recent sessions.
   */
  "ctxsieve/session/list": {
    params: ListSessionsParams;
    result: ListSessionsResult;
  };
  /**
   * Refuse the next requests of a session and its side agents, in every process.
   */
  "ctxsieve/session/pause": {
    params: FolderSessionParams;
    result: PauseResult;
  };
  /**
   * Let a paused session go on.
   */
  "ctxsieve/session/resume": {
    params: FolderSessionParams;
    result: PauseResult;
  };
  /**
   * Search all that a session has seen, cut and folded text included.
   */
  "ctxsieve/session/search": {
    params: SearchParams;
    result: SearchResult;
  };
  /**
   * Say where a session stands.
   */
  "ctxsieve/session/status": {
    params: SessionParams;
    result: StatusResult;
  };
  /**
   * Count and price a text.
   */
  "ctxsieve/text/count": {
    params: CountParams;
    result: CountResult;
  };
  /**
   * Redact a text.
   */
  "ctxsieve/text/redact": {
    params: RedactParams;
    result: RedactResult;
  };
  /**
   * Put back every known value and path, exactly as spelled and with no guards.
   */
  "ctxsieve/text/restore": {
    params: RestoreParams;
    result: RestoreResult;
  };
  /**
   * Get a page as Markdown, narrowed to a goal.
   */
  "ctxsieve/web/fetch": {
    params: FetchParams;
    result: FetchResult;
  };
}
export interface CoverParams {
  /**
   * The editor's own `settings.json`, in case it lies in no usual place.
   */
  settingsFiles?: string[];
  /**
   * By default, `protect` takes all that are found, and `unprotect` all.
   */
  agents?: string[];
  /**
   * Only list the changes.
   */
  dryRun?: boolean;
}
export interface CoverResult {
  changes: CoverChange[];
  /**
   * Those that were asked for, as they are now.
   */
  agents: AgentStatus[];
}
export interface CoverChange {
  path: string;
  summary: string;
}
export interface AgentStatus {
  name: string;
  title: string;
  /**
   * Whether its command, its extension or its settings are on this machine.
   */
  found: boolean;
  /**
   * `protected`: its model traffic goes through ctxsieve. `guarded`: its hooks call ctxsieve.
   */
  level: "protected" | "guarded" | "not covered";
  /**
   * What `protect` can give it.
   */
  bestLevel: "protected" | "guarded" | "not covered";
  /**
   * Its latest request or hook call in any project, in seconds since 1970.
   */
  lastTraffic: number | null;
  /**
   * Why it lacks its best level, and the steps that only the user can take.
   */
  notes: string[];
  /**
   * This workspace's sessions, from the last week and since the agent was covered.
   */
  bypassed?: BypassedSession[];
}
export interface BypassedSession {
  /**
   * The agent's own id for it.
   */
  session: string;
  /**
   * Of its latest reply that did not come through ctxsieve, in seconds since 1970.
   */
  time: number;
}
export interface AgentsStatusParams {
  /**
   * The editor's own `settings.json`, in case it lies in no usual place.
   */
  settingsFiles?: string[];
}
export interface AgentsStatus {
  /**
   * All that ctxsieve knows, found or not.
   */
  agents: AgentStatus[];
  /**
   * The folder that belongs first on a terminal's PATH.
   */
  launchers: string;
  /**
   * The stable local address, if an agent needs it. `ctxsieve address --serve` serves it.
   */
  address: string | null;
}
export interface BundleParams {
  /**
   * Any name for one conversation, unique within the workspace.
   */
  session: string;
  format: "openai-chat" | "openai-responses" | "anthropic" | "gemini";
  /**
   * The provider's request body. Only its messages are required.
   */
  request: {
    [k: string]: unknown;
  };
  /**
   * What the agent is after now. By default, the user's messages.
   */
  goal?: string | null;
  /**
   * The most tokens to send, as the model counts. By default, the purpose's in the settings.
   */
  budget?: number | null;
  /**
   * Whether messages that were already sent may be folded. By default, as in the settings.
   */
  history?: ("auto" | "frozen" | "rewrite") | null;
  /**
   * `subtask` and `status` give a small one-off view, and leave the main history as it is.
   */
  purpose?: "main" | "subtask" | "status";
  /**
   * Workspace files and folders to add at the end, redacted and fitted to the budget by the goal.
   * `.` is the whole workspace. A folder leaves out ignored, generated and private files.
   */
  files?: string[];
  /**
   * Whether the agent has the recall tool. Without it, nothing is cut that it might need.
   */
  recall?: boolean;
  /**
   * What tools do, where their names and schemas do not tell. The session remembers them.
   */
  roles?: {
    [k: string]: "read" | "edit" | "write" | "shell" | "search" | "fetch" | "other";
  };
  /**
   * For a side agent, the session that started it. They share one limit, and pause together.
   */
  parent?: string | null;
  /**
   * False for a bundle that goes to no API, as onto the clipboard. No limit refuses it, and it
   * adds nothing to the day's spend.
   */
  metered?: boolean;
}
export interface BundleResult {
  /**
   * Ready to send.
   */
  request: {
    [k: string]: unknown;
  };
  report: Report;
}
export interface Report {
  /**
   * This request's number in the session's ledger, from 1.
   */
  sequence: number;
  model: string | null;
  history: "frozen" | "rewrite";
  /**
   * Whether a message that was already sent has changed.
   */
  rewritten: boolean;
  tokens: Tokens;
  /**
   * Null when the model is unpriced.
   */
  cost: Cost | null;
  budget: BudgetReport | null;
  cuts: Cut[];
  findings: Finding[];
  /**
   * New since the session's previous request.
   */
  alerts: Alert[];
  files?: FilesReport | null;
  /**
   * Set when `recall` is false and that made the request larger.
   */
  forgone?: Forgone | null;
}
export interface Tokens {
  before: number;
  after: number;
  /**
   * True unless the model's own vocabulary counted them.
   */
  estimated: boolean;
  /**
   * By how much the o200k counts were scaled, for the model's tokenizer.
   */
  factor?: number;
}
/**
 * Estimated input cost of one request in US dollars, with cache reads and writes apart.
 */
export interface Cost {
  /**
   * Without ctxsieve. Recalled text costs nothing here, nor does a request made only for it.
   */
  before: number;
  /**
   * Includes the cache writes that a rewrite causes, so it can exceed `before`.
   */
  after: number;
  /**
   * The model whose price stood in, when this one's is not listed.
   */
  estimatedFrom?: string | null;
}
export interface BudgetReport {
  limit: number;
  met: boolean;
  /**
   * When it is not met: what takes the room, largest first.
   */
  needs: Need[];
}
export interface Need {
  what: string;
  tokens: number;
}
export interface Cut {
  /**
   * The index of the message in the request as it came.
   */
  message: number;
  reason: string;
  /**
   * About how many tokens it saves.
   */
  tokens: number;
  handle?: string | null;
}
/**
 * One redaction, never with its value.
 */
export interface Finding {
  /**
   * Such as `github-token`, `private-file`, `variable` or `local-path`.
   */
  kind: string;
  /**
   * What stands in its place.
   */
  placeholder: string;
  /**
   * The private file or variable that it came from.
   */
  source?: string | null;
  count?: number;
}
/**
 * Something that the user should know.
 */
export interface Alert {
  /**
   * Stable, such as `history-redacted` or `repeated-failure`.
   */
  code: string;
  message: string;
  /**
   * The index of the message where it began.
   */
  index?: number | null;
}
/**
 * How this request added its `files`. What is in context already is not added again.
 */
export interface FilesReport {
  whole: string[];
  excerpted: string[];
  outlined: string[];
  /**
   * How many more were only named or counted.
   */
  others: number;
}
/**
 * About how much of a request would have been cut, had the agent been able to recall.
 */
export interface Forgone {
  tokens: number;
  /**
   * US dollars, with cache reads and writes apart. Null when the model is unpriced.
   */
  cost: number | null;
}
export interface RecallParams {
  handle: string;
  /**
   * The first line, from 1.
   */
  start?: number | null;
  /**
   * The last line, included.
   */
  end?: number | null;
  /**
   * An RE2 pattern: only lines that match come back, numbered and with two lines around.
   * In JSON the whole item comes back, and of a very long line only what is near a match.
   */
  pattern?: string | null;
  /**
   * Which page, when the text that was asked for exceeds `budget`.
   */
  page?: number;
  /**
   * About the most tokens on a page.
   */
  budget?: number;
}
export interface RecallResult {
  /**
   * Ends with a marker that says so when more pages follow.
   */
  text: string;
  /**
   * Null on the last page.
   */
  nextPage?: number | null;
}
export interface SinceParams {
  /**
   * Seconds since 1970.
   */
  since?: number;
}
export interface AlertsResult {
  /**
   * Oldest first.
   */
  alerts: PlacedAlert[];
}
export interface PlacedAlert {
  /**
   * Stable, such as `history-redacted` or `repeated-failure`.
   */
  code: string;
  message: string;
  /**
   * The index of the message where it began.
   */
  index?: number | null;
  folder: string;
  /**
   * The session that `editor/sessions` lists it under.
   */
  lead: string;
  /**
   * That session's.
   */
  title: string;
  session: string;
  /**
   * Counts the alerts of `session`, from 1.
   */
  number: number;
  time: number;
  /**
   * The request of `session` in which it began.
   */
  sequence: number | null;
  /**
   * For `sent-before-private`.
   */
  exposure?: Exposure | null;
}
/**
 * Something that left before it became private. Never its value.
 */
export interface Exposure {
  session: string;
  kind: string;
  /**
   * The private file or variable.
   */
  source: string | null;
  /**
   * What now stands for a secret that has no source.
   */
  placeholder: string | null;
  /**
   * The sequence numbers of the requests whose history held it.
   */
  requests: number[];
  /**
   * When ctxsieve found it to be private, in seconds since 1970.
   */
  time: number;
  rotate: boolean;
  message: string;
}
export interface CompareParams {
  /**
   * Any name for one conversation, unique within the workspace.
   */
  session: string;
  /**
   * As `editor/sessions` gives it. By default, the workspace's first folder.
   */
  folder?: string | null;
  sequence: number;
}
export interface CompareResult {
  entry: LedgerEntry;
  /**
   * What the request sent for the first time, as it was sent. A marker stands for what has
   * become private since, and says that it left.
   */
  messages: SentMessage[];
  /**
   * What this request held that has become private since.
   */
  exposures?: Exposure[];
  /**
   * Largest first. A one-off view keeps no uncut text, and so has none.
   */
  comparisons: Comparison[];
  /**
   * A later rule has changed this history, so the texts were cut anew and may differ.
   */
  remade: boolean;
}
/**
 * One request. Cuts and findings are those that it added to the session.
 */
export interface LedgerEntry {
  session: string;
  sequence: number;
  /**
   * Seconds since 1970.
   */
  time: number;
  model: string | null;
  purpose: "main" | "subtask" | "status";
  /**
   * How many messages the request came with.
   */
  messages: number;
  rewritten: boolean;
  tokens: Tokens;
  cost: Cost | null;
  cuts: Cut[];
  findings: Finding[];
  alerts: Alert[];
  /**
   * Placeholders that got their values back in the reply's edits and commands.
   */
  restored?: Finding[];
  usage?: Usage | null;
  /**
   * US dollars for `usage` and iterations; null without it, or when the model is unpriced.
   */
  spent?: number | null;
  tier?: ("standard" | "fast" | "priority" | "flex" | "ultrafast") | null;
  /**
   * Whether it counts towards the day's limit.
   */
  metered?: boolean;
  /**
   * The model whose price stood in, when this one's is not listed.
   */
  estimatedFrom?: string | null;
}
/**
 * Tokens as the provider billed them.
 */
export interface Usage {
  /**
   * Uncached input only.
   */
  inputTokens?: number;
  cacheReadTokens?: number;
  /**
   * All cache writes, of either lifetime.
   */
  cacheWriteTokens?: number;
  /**
   * The part of the writes that has the longer lifetime: an hour, or OpenAI's twelve.
   */
  cacheWriteHourTokens?: number;
  outputTokens?: number;
  /**
   * Calls of the provider's own search tool, which are billed each.
   */
  webSearches?: number;
  fileSearches?: number;
}
export interface SentMessage {
  role: string;
  text: string;
}
/**
 * A message that was cut, or a run of folded ones. Both texts are redacted.
 */
export interface Comparison {
  action: string;
  reasons: string[];
  tokens: number;
  whole: string;
  sent: string;
}
export interface NoParams {}
export interface DescribeResult {
  /**
   * A folder whose files change whenever any sidecar serves a request. It may be made anew.
   */
  store: string;
  /**
   * A glob for the workspace files that hold privacy rules or settings.
   */
  ruleFiles: string;
}
export interface ModelsResult {
  /**
   * The model that hints are priced for unless the editor names one.
   */
  default: string;
  models: PricedModel[];
}
export interface PricedModel {
  name: string;
  /**
   * US dollars for a million uncached input tokens.
   */
  price: number;
}
export interface PreviewParams {
  /**
   * The document, with its unsaved edits.
   */
  text: string;
  /**
   * Where it is saved, which decides whether it is private.
   */
  path?: string | null;
}
export interface RedactResult {
  text: string;
  findings: Finding[];
}
export interface ListSessionsParams {
  /**
   * How many of the most recently used.
   */
  limit?: number;
}
export interface OverviewResult {
  /**
   * The last to start comes first, so traffic does not change the order.
   */
  sessions: SessionOverview[];
  /**
   * How many the limit left out.
   */
  omitted: number;
}
/**
 * A session. Its totals and alerts include its side agents'.
 */
export interface SessionOverview {
  session: string;
  /**
   * Seconds since 1970.
   */
  updated: number;
  model: string | null;
  /**
   * As in `session/status`.
   */
  line: string;
  totals: Totals;
  /**
   * The most recent ones, oldest first.
   */
  alerts: Alert[];
  paused?: boolean;
  folder: string;
  /**
   * Its agent and its first goal.
   */
  title: string;
  started: number;
  /**
   * The title of each, by its session.
   */
  sideAgents: {
    [k: string]: string;
  };
}
/**
 * A session's ledger, summed.
 */
export interface Totals {
  requests?: number;
  tokensBefore?: number;
  tokensAfter?: number;
  /**
   * US dollars over the priced requests; null when there are none.
   */
  spent?: number | null;
  /**
   * Whether `spent` includes requests without reported usage, or at an estimated price.
   */
  estimated?: boolean;
  /**
   * The models whose prices stood in for unlisted ones.
   */
  estimatedFrom?: string[];
  /**
   * Estimated US dollars, net of cache rewrites and recalls.
   */
  saved?: number | null;
  /**
   * Requests that `spent` and `saved` leave out.
   */
  unpriced?: number;
  redactions?: number;
  usage?: Usage;
}
export interface TimelineParams {
  /**
   * Any name for one conversation, unique within the workspace.
   */
  session: string;
  /**
   * As `editor/sessions` gives it. By default, the workspace's first folder.
   */
  folder?: string | null;
  /**
   * Leaves out the requests before this time.
   */
  since?: number;
}
export interface TimelineResult {
  overview: SessionOverview;
  /**
   * With those of side agents, oldest first.
   */
  requests: TimelineRequest[];
  /**
   * All that it has raised.
   */
  alerts: PlacedAlert[];
  exposures: Exposure[];
}
export interface TimelineRequest {
  session: string;
  sequence: number;
  time: number;
  /**
   * The calls whose results it brought, or what the user said.
   */
  action: string;
  /**
   * By the provider's usage, and until that comes by the estimate of the input.
   */
  dollars: number | null;
  estimated: boolean;
  tokensBefore: number;
  tokensAfter: number;
  /**
   * About how many tokens were cut in this request.
   */
  cut: number;
  rewritten: boolean;
  findings: Finding[];
}
export interface LedgerParams {
  /**
   * By default, every session of the workspace.
   */
  session?: string | null;
  /**
   * How many of the newest entries.
   */
  limit?: number;
}
export interface LedgerResult {
  /**
   * Oldest first.
   */
  entries: LedgerEntry[];
  /**
   * How many older entries the limit left out.
   */
  omitted?: number;
  /**
   * What left these sessions before it became private.
   */
  exposures?: Exposure[];
}
export interface UsageParams {
  /**
   * Any name for one conversation, unique within the workspace.
   */
  session: string;
  sequence: number;
  usage: Usage;
  /**
   * The service tier that the provider reports. By default, the one that was asked for.
   */
  tier?: ("standard" | "fast" | "priority" | "flex" | "ultrafast") | null;
  /**
   * The model that answered, if it is not the one that was asked.
   */
  model?: string | null;
  /**
   * Those that `usage` leaves out.
   */
  iterations?: Iteration[];
  /**
   * The provider refused the request over a rewrite. That is taken back, and the session goes on
   * frozen, so bundle the same request again.
   */
  rejected?: boolean;
}
/**
 * A further model call that the provider made for a request, as to compact it.
 */
export interface Iteration {
  usage: Usage;
  /**
   * By default, the request's.
   */
  model?: string | null;
}
export interface UsageResult {
  totals: Totals;
  alerts: Alert[];
}
export interface RequestParams {
  /**
   * Any name for one conversation, unique within the workspace.
   */
  session: string;
  sequence: number;
}
export interface SentResult {
  entry: LedgerEntry;
  /**
   * What the request sent for the first time, as it was sent. A marker stands for what has
   * become private since, and says that it left.
   */
  messages: SentMessage[];
  /**
   * What this request held that has become private since.
   */
  exposures?: Exposure[];
}
export interface MemoryNameParams {
  name: string;
}
export interface MemoryEntry {
  name: string;
  kind: "task" | "schema" | "tool" | "constraint";
  text: string;
  /**
   * The data file that a schema is bound to, relative to the workspace.
   */
  file: string | null;
  /**
   * That file's columns and types as they are now, or why they cannot be given.
   */
  shape: string | null;
  /**
   * When the entry was last put, in seconds since 1970.
   */
  updated: number;
}
export interface ListMemoryParams {
  /**
   * Gives only the entries that bear on these words, best first.
   */
  query?: string | null;
}
export interface ListMemoryResult {
  entries: MemoryEntry[];
}
export interface PutMemoryParams {
  name: string;
  kind: "task" | "schema" | "tool" | "constraint";
  /**
   * May be empty when there is a `file`.
   */
  text?: string;
  /**
   * A CSV, JSON or SQLite file in the workspace. Only for a schema.
   */
  file?: string | null;
}
export interface CompactParams {
  text: string;
  command?: string | null;
  exitCode?: number | null;
  goal?: string | null;
  /**
   * The most tokens to return.
   */
  budget?: number | null;
}
export interface CompactResult {
  text: string;
  /**
   * Recalls the whole redacted text.
   */
  handle: string;
  /**
   * Set when shortening failed, and `text` is whole for that reason.
   */
  warning?: string | null;
}
export interface AllowParams {
  /**
   * A finding's placeholder, or the 12 hex digits that end it.
   */
  hash: string;
  /**
   * False takes the permission back.
   */
  allowed?: boolean;
  /**
   * What it is, such as its kind and file. It stands beside the hash, as a comment.
   */
  note?: string | null;
}
/**
 * The rules in force.
 */
export interface Rules {
  paths: PathRule[];
  env: VariableRule[];
  /**
   * The hashes of findings that the user lets through.
   */
  allowed: string[];
  /**
   * For an allowed hash, what it was noted to be.
   */
  notes?: {
    [k: string]: string;
  };
  /**
   * What is not fully protected: files too large to index, variables with no known value,
   * rules that match nothing.
   */
  alerts: Alert[];
  index?: IndexCoverage;
  /**
   * In answer to `privacy/register`: what the new rules cover that had already left.
   */
  exposures?: Exposure[];
}
export interface PathRule {
  pattern: string;
  /**
   * The file that states it; null for a built-in default.
   */
  file: string | null;
  line: number | null;
  /**
   * Whether the text of matching files is recognised elsewhere too. If not, only by path.
   */
  content: boolean;
  /**
   * True for a rule of the workspace that matches nothing. Only `privacy/list` looks.
   */
  unmatched?: boolean;
}
export interface VariableRule {
  pattern: string;
  /**
   * The file that states it; null when the harness gave it, or it looks secret by itself.
   */
  file: string | null;
  /**
   * The matching variables whose values are known.
   */
  names: string[];
}
/**
 * How far the files that are private by content are recognised.
 */
export interface IndexCoverage {
  /**
   * Those whose text is recognised wherever it turns up.
   */
  files?: number;
  bytes?: number;
  gaps?: IndexGap[];
}
/**
 * A private file or folder whose text is not recognised under another name.
 */
export interface IndexGap {
  path: string;
  /**
   * `binary`, `too-large`, `index-full` or `unreadable`.
   */
  code: string;
  reason: string;
}
export interface ExplainParams {
  /**
   * Absolute, or from the first workspace folder. It need not exist.
   */
  path: string;
}
export interface ExplainResult {
  private: boolean;
  rule: PathRule | null;
}
export interface RegisterParams {
  /**
   * Gitignore patterns, from the first workspace folder. `~/` is home and `//` the disk's top.
   */
  paths?: string[];
  /**
   * Files or folders by their exact names: absolute, or from the first workspace folder.
   */
  files?: string[];
  /**
   * Variables, by name or glob.
   */
  env?: string[];
  /**
   * Private variables that only the harness knows. They stay in this process's memory.
   */
  values?: {
    [k: string]: string;
  };
}
export interface UnregisterParams {
  /**
   * Gitignore patterns, from the first workspace folder. `~/` is home and `//` the disk's top.
   */
  paths?: string[];
  /**
   * Files or folders by their exact names: absolute, or from the first workspace folder.
   */
  files?: string[];
  /**
   * Variables, by name or glob.
   */
  env?: string[];
  /**
   * The `file` of the rules to remove. By default, wherever they were registered.
   */
  source?: string | null;
}
export interface PromptCostsResult {
  prompts: AgentPrompt[];
  /**
   * The setting, which applies to new sessions.
   */
  unusedTools: "keep" | "defer" | "drop";
  /**
   * True unless every model's own vocabulary counted the tokens.
   */
  estimated: boolean;
}
export interface AgentPrompt {
  /**
   * Null for sessions that no known agent sent.
   */
  agent: string | null;
  sessions: number;
  requests: number;
  /**
   * The fixed prompt of the latest session, as the harness sends it.
   */
  tokens: number;
  sentTokens: number;
  /**
   * The part of `tokens` in tools that were never used and can be left out.
   */
  unusedTokens: number;
  /**
   * The largest first, each followed by those that belong to it.
   */
  items: PromptItem[];
}
export interface PromptItem {
  /**
   * `instructions` is a file, `skills` the list of skills, and `server` an MCP server.
   */
  kind: "system" | "instructions" | "skills" | "skill" | "server" | "tool";
  name: string;
  /**
   * The server or list that it belongs to, whose figures include its own.
   */
  parent?: string | null;
  /**
   * What it adds to each request, as the harness sends it.
   */
  tokens: number;
  /**
   * The part of that which went out in the latest session that had it.
   */
  sentTokens: number;
  /**
   * An estimate over all sessions: one cache write in each, then reads. Null if unpriced.
   */
  dollars: number | null;
  /**
   * How many sessions had it.
   */
  sessions: number;
  /**
   * Whether any session of the workspace used it. Null where use cannot be seen.
   */
  used: boolean | null;
  /**
   * A tool that `prompt.unused_tools` never leaves out.
   */
  alwaysSent?: boolean;
}
export interface ListenParams {
  /**
   * The provider's base address. A request's path is added to it.
   */
  upstream: string;
}
export interface ListenResult {
  /**
   * On loopback, and the same for each call with this upstream. It ends with the sidecar.
   */
  address: string;
}
export interface ProxySummaryParams {}
export interface ProxySummary {
  totals: Totals1;
  /**
   * For a person, as at the end of `ctxsieve run`. Empty when no request came through.
   */
  lines: string[];
}
/**
 * A session's ledger, summed.
 */
export interface Totals1 {
  requests?: number;
  tokensBefore?: number;
  tokensAfter?: number;
  /**
   * US dollars over the priced requests; null when there are none.
   */
  spent?: number | null;
  /**
   * Whether `spent` includes requests without reported usage, or at an estimated price.
   */
  estimated?: boolean;
  /**
   * The models whose prices stood in for unlisted ones.
   */
  estimatedFrom?: string[];
  /**
   * Estimated US dollars, net of cache rewrites and recalls.
   */
  saved?: number | null;
  /**
   * Requests that `spent` and `saved` leave out.
   */
  unpriced?: number;
  redactions?: number;
  usage?: Usage;
}
export interface ReplyParams {
  format: "openai-chat" | "openai-responses" | "anthropic" | "gemini";
  /**
   * The provider's whole response body.
   */
  reply: {
    [k: string]: unknown;
  };
  /**
   * The session whose tools count, and whose ledger notes what was restored.
   */
  session?: string | null;
  /**
   * The request's `tools`, whose schemas tell their roles. By default, the session's.
   */
  tools?: {
    [k: string]: unknown;
  }[];
  /**
   * Tools' roles by their names, over any that the session has.
   */
  roles?: {
    [k: string]: "read" | "edit" | "write" | "shell" | "search" | "fetch" | "other";
  };
}
export interface ReplyResult {
  /**
   * With real paths in prose and local calls, and real values in edits and shell commands.
   */
  reply: {
    [k: string]: unknown;
  };
  restored: Finding[];
  /**
   * Calls that must not be run. They stand in the reply as the model wrote them.
   */
  refusals: Refusal[];
}
export interface Refusal {
  callId: string;
  /**
   * Written for the model: send it back as the call's failed result.
   */
  reason: string;
}
export interface SessionAlert {
  /**
   * Stable, such as `history-redacted` or `repeated-failure`.
   */
  code: string;
  message: string;
  /**
   * The index of the message where it began.
   */
  index?: number | null;
  session: string;
}
export interface AnnotateParams {
  /**
   * Any name for one conversation, unique within the workspace.
   */
  session: string;
  /**
   * Findings for the note. One that is already there is not added again.
   */
  conclusions?: string[];
  /**
   * Conclusions that no longer hold.
   */
  retract?: string[];
  /**
   * Indices of messages that are never to be folded.
   */
  pin?: number[];
  unpin?: number[];
}
export interface AnnotateResult {
  conclusions: string[];
  pinned: number[];
}
export interface AppendParams {
  /**
   * Any name for one conversation, unique within the workspace.
   */
  session: string;
  format: "openai-chat" | "openai-responses" | "anthropic" | "gemini";
  /**
   * Where the first of these messages belongs: 0, then the previous result's `length`.
   */
  index: number;
  messages: {
    [k: string]: unknown;
  }[];
}
export interface AppendResult {
  /**
   * The same messages, redacted and shortened: ready to send.
   */
  messages: {
    [k: string]: unknown;
  }[];
  /**
   * The index after the last of them.
   */
  length: number;
  /**
   * Names the history up to there, for `session/delta`.
   */
  state: string;
  /**
   * True once a privacy rule has changed earlier messages: get them anew by `context/bundle`.
   */
  stale: boolean;
}
export interface DeltaParams {
  /**
   * Any name for one conversation, unique within the workspace.
   */
  session: string;
  /**
   * The `state` that the caller last acknowledged. By default, the start.
   */
  since?: string | null;
}
export interface DeltaResult {
  /**
   * Pass it as `since` next time.
   */
  state: string;
  /**
   * How many messages the session holds.
   */
  length: number;
  /**
   * True when `since` is not in the present history, so the delta runs from the start.
   */
  reset: boolean;
  steps: Step[];
  /**
   * The files that these steps changed, relative to the workspace where they lie in it.
   */
  files: string[];
  /**
   * That of the last command among these steps; null when its result shows none.
   */
  exitCode: number | null;
}
/**
 * One tool call that has its result.
 */
export interface Step {
  /**
   * The index of the message that holds the result.
   */
  message: number;
  /**
   * The command, or the tool and its file, in one short line.
   */
  action: string;
  /**
   * Null when the result does not show.
   */
  failed: boolean | null;
  exitCode: number | null;
  /**
   * Test counts or the first error; empty when there is nothing to say.
   */
  summary: string;
}
export interface SessionParams {
  /**
   * Any name for one conversation, unique within the workspace.
   */
  session: string;
}
export interface ForgetResult {}
export interface ListSessionsResult {
  /**
   * Newest first, whichever process serves them.
   */
  sessions: SessionInfo[];
}
export interface SessionInfo {
  session: string;
  /**
   * Seconds since 1970.
   */
  updated: number;
  model: string | null;
  /**
   * As in `session/status`.
   */
  line: string;
  totals: Totals;
  /**
   * The most recent ones, oldest first.
   */
  alerts: Alert[];
  paused?: boolean;
}
export interface FolderSessionParams {
  /**
   * Any name for one conversation, unique within the workspace.
   */
  session: string;
  /**
   * As `editor/sessions` gives it. By default, the workspace's first folder.
   */
  folder?: string | null;
}
export interface PauseResult {
  paused: boolean;
}
export interface SearchParams {
  /**
   * Plain words. No character has a special meaning.
   */
  query: string;
  /**
   * By default, the workspace's five most recent sessions.
   */
  session?: string | null;
  limit?: number;
}
export interface SearchResult {
  /**
   * Best first.
   */
  hits: Hit[];
}
export interface Hit {
  session: string;
  /**
   * The index of the message that holds it.
   */
  message: number;
  /**
   * The command or file that it came from, or the speaker's role.
   */
  source: string;
  /**
   * With `start` and `end`, recalls these lines; without, the whole text.
   */
  handle: string;
  start: number;
  end: number;
  text: string;
}
export interface StatusResult {
  /**
   * One line for a status bar.
   */
  line: string;
  /**
   * Goal, progress and open failures, in at most 500 tokens.
   */
  note: string;
}
export interface CountParams {
  text: string;
  /**
   * By default, the model in the settings.
   */
  model?: string | null;
}
export interface CountResult {
  tokens: number;
  estimated: boolean;
  model: string | null;
  /**
   * US dollars as uncached input; null when the model is unpriced.
   */
  cost: number | null;
  /**
   * The model whose price stood in, when this one's is not listed.
   */
  estimatedFrom?: string | null;
}
export interface RedactParams {
  text: string;
}
export interface RestoreParams {
  text: string;
}
export interface RestoreResult {
  text: string;
  /**
   * Placeholders whose values this process does not know. They stay in the text.
   */
  unknown: string[];
}
export interface FetchParams {
  url: string;
  /**
   * What to look for on the page.
   */
  goal?: string | null;
  /**
   * The most tokens to return. By default, 950 for a short goal, else 3,150.
   */
  budget?: number | null;
  /**
   * Whether a person gave the URL, and not a model. Its own host may then be a local one.
   */
  typedByUser?: boolean;
}
export interface FetchResult {
  /**
   * Redacted. It opens with the page's title and address, and says what may be missing.
   */
  text: string;
  /**
   * Recalls the whole redacted page.
   */
  handle: string;
  /**
   * Whether a browser ran its scripts.
   */
  rendered: boolean;
}
