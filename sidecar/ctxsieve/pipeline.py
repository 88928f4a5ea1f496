"""The main job: from a provider request to the one that is sent. Start at `Pipeline.bundle`."""

import time
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

from ctxsieve import providers
from ctxsieve.actions.in_text.history import as_text, with_calls
from ctxsieve.actions.in_text.style import Style, style_of
from ctxsieve.agents.registry import asks_for_one_line
from ctxsieve.cancel import checkpoint
from ctxsieve.cost.prices import CacheTerms
from ctxsieve.cost.pricing import Pricing
from ctxsieve.cost.tokenizers import in_counted_tokens
from ctxsieve.errors import InputError
from ctxsieve.files.gather import WorkspaceFiles
from ctxsieve.memory.entries import Memory
from ctxsieve.privacy.guard import Guard
from ctxsieve.privacy.redact import Redactor
from ctxsieve.privacy.tools import ToolRoles
from ctxsieve.progress import Progress
from ctxsieve.prompt.trimming import Trimmer
from ctxsieve.providers.billing import deferred_tools
from ctxsieve.providers.models import ModelRules
from ctxsieve.session import additions, alerts, order, preamble, side_calls
from ctxsieve.session.attachments import Attached, Attachments
from ctxsieve.session.compose import Policy, compose, credit_earned, reduce_to_note, room_in
from ctxsieve.session.editable import editable
from ctxsieve.session.exposures import carried_by, note_exposures
from ctxsieve.session.forgone import alerts_on
from ctxsieve.session.limits import Limits
from ctxsieve.session.message import counts_of
from ctxsieve.session.notes import Notes
from ctxsieve.session.plan import Plan
from ctxsieve.session.recall import Handles
from ctxsieve.session.report import Reporter, conditions, events, newly_sent
from ctxsieve.session.repository import Sessions
from ctxsieve.session.sent import copied_view
from ctxsieve.session.state import SessionState
from ctxsieve.session.steps import newest_calls
from ctxsieve.text.size import tokens_by_length
from ctxsieve.transcript import Kind, Transcript
from ctxsieve.workspace import Workspace
from ctxsieve_protocol.base import Alert
from ctxsieve_protocol.context import BundleParams, BundleResult
from ctxsieve_protocol.ledger import LedgerEntry


@dataclass(kw_only=True)
class Pipeline:
    workspace: Workspace
    guard: Guard
    tools: ToolRoles
    trimmer: Trimmer
    sessions: Sessions
    handles: Handles
    files: WorkspaceFiles
    notes: Notes
    memory: Memory
    pricing: Pricing
    limits: Limits
    reporter: Reporter
    announce: alerts.Announce

    def bundle(self, params: BundleParams) -> BundleResult:
        with self.workspace.steady(), self.sessions.store.steady():
            return self._bundle(params)

    def _bundle(self, params: BundleParams) -> BundleResult:
        lead = self.limits.admit(params.session, params.parent) if params.metered else None
        is_side_call = _is_side_call(params)
        from_the_note = is_side_call and params.history != "frozen"
        params = _frozen(params) if is_side_call else params
        scratch = is_side_call or params.purpose != "main"
        with self.sessions.open(params.session, scratch=scratch) as state:
            state.summary.lead = lead or state.summary.lead
            trimmed = self.trimmer.trim(state, params)
            params = trimmed.params
            plan = replace(self.plan(state, _parse(state, params), params), left_out=trimmed.saved)
            note_on = partial(self.notes.note, self.sessions.keys.session(params.session))
            if from_the_note and (short := side_calls.from_the_note(state, plan, note_on)):
                request = providers.render_request(params.format, short.outgoing)
                # The saving is counted against a history that would have been cached.
                plan, request, cacheable = short, providers.without_tools(request), True
            else:
                request, cacheable = _render(state, plan, params)
            if is_side_call:
                params = params.model_copy(update={"purpose": "status"})
            entry = self.reporter.entry(state, plan, params, cacheable=cacheable)
            # A known agent's side requests, such as summaries, go without tools on purpose.
            forgone = None
            if params.parent in (None, params.session):
                forgone = self.reporter.forgone(state, plan, entry, cacheable=cacheable)
                entry.alerts += alerts.once(state.summary, alerts_on(forgone))
            checkpoint()  # nothing is recorded of a request that was withdrawn
            self._commit(state, plan, entry, params)
            self.trimmer.note(state, trimmed, plan.prefix.sent)
            report = self.reporter.report(state, plan, entry)
            report.forgone = forgone
        self.announce(entry.session, report.alerts)
        return BundleResult.model_construct(request=request, report=report)

    def plan(
        self,
        state: SessionState,
        request: Transcript,
        params: BundleParams,
        *,
        now: float | None = None,
        rules: ModelRules | None = None,
    ) -> Plan:
        """Bring the state up to `request`, in memory, and settle what goes out.

        A replay gives the time and the model's rules as they were recorded.
        """
        now = time.time() if now is None else now
        style = style_of(request)
        if not state.scratch:
            self.tools.note_style(params.session, style)
        request = with_calls(request, style, self.guard.memory.unrestored)
        request = self.tools.marked(params.session, request, params.roles, keep=not state.scratch)
        settings = self.workspace.settings()
        mode, model = params.history or settings.history.mode, request.model or settings.model
        rules = rules or providers.model_rules(params.format, model, params.request, request)
        binding, terms = rules.binding, self.pricing.cache_terms(model, rules.cache)
        budget = params.budget or getattr(settings.budgets, params.purpose)
        provider = providers.PROVIDERS[params.format]
        deferred = deferred_tools(params.request, request.preamble, provider.loaded_tools)

        billed, metadata = preamble.split(request.preamble)
        unmet = state.unmet(billed, request.messages)
        new_calls = (call for message in unmet for call in message.of(Kind.CALL))
        redactor = self.guard.snapshot({*new_calls, *newest_calls(request.messages)})
        redactor = self.guard.learn(redactor, [metadata, *unmet], state.calls)
        metadata, metadata_findings = redactor.message(metadata, {})
        state.keep.can_recall = params.recall
        state.can_point = not (provider.clearing and provider.clearing.asked(params.request))
        prefix = state.reconcile(
            billed,
            request.messages,
            self.handles.redactor(redactor),
            goal=params.goal,
            binding=binding,
            cache_alive=lambda summary: summary.cache_alive(now, model, terms.lifetime),
        )
        frozen = mode == "frozen" or state.summary.frozen or provider.resumes(params.request)
        rewrite = params.purpose != "main" or not frozen
        policy = Policy(
            binding=binding,
            editable=editable(state, binding, fixed=prefix.fixed, rewrite=rewrite),
            prefix=prefix,
            goal=params.goal,
            terms=terms,
            credit=state.summary.credit,
            threshold=settings.history.threshold,
            budget=budget and _for_messages(in_counted_tokens(budget, model), state, deferred),
            pinned=self.notes.pinned(params.session),
        )
        with state.rewriting() as changed:
            files = self._compact(state, policy, redactor, params)
        prefix = prefix.changed_at(changed)
        messages = order.outgoing(state.messages, provider.forbidden_order(model or ""))
        outside = preamble.joined(request.preamble, state.preamble.whole, metadata)
        outgoing = Transcript(messages, outside, request.model)
        return Plan(
            outgoing=outgoing if style is Style.TOOLS else as_text(outgoing),
            redactor=redactor,
            policy=policy,
            prefix=prefix,
            changed=changed,
            credit=credit_earned(state, terms, prefix),
            model=model,
            tier=provider.tier(params.request),
            budget=budget,
            deferred=deferred,
            preamble_findings=state.preamble.findings + counts_of(metadata_findings),
            files=files,
        )

    def preview(self, params: BundleParams) -> dict[str, Any]:
        """The request as `bundle` would give it, with nothing stored."""
        with self.sessions.open(params.session, scratch=True) as state:
            params = self.trimmer.trim(state, params).params
            plan = self.plan(state, _parse(state, params), params)
            return providers.render_request(params.format, plan.outgoing)

    def without_rewrite(self, params: BundleParams) -> dict[str, Any] | None:
        """The request that was just bundled, as it goes out once its rewrite is taken back.

        None if it has no rewrite. Nothing is stored.
        """
        with self.sessions.open(params.session, scratch=True) as state:
            if not (_is_side_call(params) or state.take_back_rewrite()):
                return None
            params = self.trimmer.trim(state, _frozen(params)).params
            return _render(state, self.plan(state, _parse(state, params), params), params)[0]

    def with_all_tools(self, params: BundleParams) -> dict[str, Any] | None:
        """The request that was just bundled, with no tool left out. None if none was."""
        if not self.trimmer.leaves_out(params.session):
            return None
        with self.sessions.open(params.session, scratch=True) as state:
            return _render(state, self.plan(state, _parse(state, params), params), params)[0]

    def keep_all_tools(self, session: str) -> list[Alert]:
        """For the rest of a session, whose provider takes its requests only that way."""
        with self.sessions.open(session, create=False) as state:
            raised = self.trimmer.take_back(state, session)
            state.commit()
        return raised

    def _compact(
        self, state: SessionState, policy: Policy, redactor: Redactor, params: BundleParams
    ) -> Attached:
        """Fold and fit the history, and add what the goal calls for."""
        goal = params.goal or state.goal
        if not state.summary.head and not policy.prefix.fixed:
            additions.open_with(state, self.memory.opening(goal))
        if params.purpose == "status":
            keys = self.sessions.keys.session(params.session)
            reduce_to_note(state, policy, self.notes.note(keys, state.derived(Progress)))
        files = self._attachments(state, params.files, goal, policy, redactor)
        new_goal = params.goal and state.summary.goal != state.goal_hash(params.goal)
        compose(state, policy, reserved=0.5 if files and files.wanted() else 0.1 if new_goal else 0)
        attached = files.add(policy, self.reporter.counter.count) if files else Attached()
        if new_goal and params.recall and additions.can_add(state):
            additions.add_fragments(state, goal, room_in(state, policy))
        return attached

    def _attachments(
        self, state: SessionState, names: list[str], goal: str, policy: Policy, redactor: Redactor
    ) -> Attachments | None:
        if not names:
            return None
        if not additions.can_add(state):
            raise InputError(
                "`files` need a request that ends with a user message or with all results"
            )
        gathered = self.files.gather(names, goal, policy.budget, redactor)
        return Attachments(state, gathered, names, goal)

    def _commit(
        self, state: SessionState, plan: Plan, entry: LedgerEntry, params: BundleParams
    ) -> None:
        summary = state.summary
        summary.count(entry)
        sent: dict[str, Any]  # where `ledger/show` finds the request's text
        if state.scratch:
            outgoing = plan.outgoing.preamble, *plan.outgoing.messages
            sent = copied_view(state, outgoing, plan.redactor.version)
        else:
            name = state.preamble.chain_hash
            sent = {"head": state.head, "messages": newly_sent(state, plan)}
            sent["preamble"] = summary.preamble != name and name
            if summary.invalidated_from is not None:
                keys, history = (
                    self.sessions.keys.session(params.session),
                    (state.preamble, *state.messages),
                )
                entry.alerts += note_exposures(
                    summary, carried_by(self.sessions.store, keys, history)
                )
            entry.alerts += alerts.always(summary, events(state, plan))
            entry.alerts += alerts.once(summary, conditions(state, plan))
            state.note_sent(entry.time, entry.model, params.goal, plan.credit)
        entry.alerts += self.limits.ledger.spend_alerts(
            self.sessions.keys.session(params.session), summary, entry
        )
        state.commit((entry, sent))


def _is_side_call(params: BundleParams) -> bool:
    ending = providers.last_messages(params.format, params.request, 2)
    return params.purpose == "main" and asks_for_one_line(side_calls.question_in(ending))


def _frozen(params: BundleParams) -> BundleParams:
    return params.model_copy(update={"history": "frozen"})


def _for_messages(budget: int, state: SessionState, deferred: list[str]) -> int:
    return max(budget - preamble.billed_size(state.preamble.size, deferred), 1)


def _parse(state: SessionState, params: BundleParams) -> Transcript:
    earlier = state.parsed.get(params.format)
    transcript = providers.parse_request(params.format, params.request, earlier)
    state.parsed = {params.format: transcript}
    return transcript


def _render(state: SessionState, plan: Plan, params: BundleParams) -> tuple[dict[str, Any], bool]:
    """The request, and whether the provider will cache it."""
    provider = providers.PROVIDERS[params.format]
    request = providers.render_request(params.format, plan.outgoing)
    cacheable = _worth_caching(plan.outgoing, plan.policy.terms)
    if not provider.needs_cache_markers(params.request):
        return request, cacheable
    # A write costs more than plain input, so only what will be sent again is marked.
    if not (cacheable and params.purpose == "main" and (state.steps or request.get("tools"))):
        return request, False
    fresh = sum(len(message.outgoing()) for message in state.messages[plan.prefix.cached :])
    return provider.with_cache_markers(request, fresh), True


def _worth_caching(transcript: Transcript, terms: CacheTerms) -> bool:
    parts = (part for m in (transcript.preamble, *transcript.messages) for part in m.parts)
    sizes = accumulate(tokens_by_length(part.text) for part in parts if part.kind is not Kind.MEDIA)
    return any(size >= terms.least for size in sizes)
