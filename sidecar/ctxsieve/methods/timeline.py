"""`editor/…`: the sessions of an editor's folders, for its view and its session page."""

from collections.abc import Sequence

from ctxsieve.editor.overview import Overview
from ctxsieve.editor.steps import comparisons, requests_since
from ctxsieve.session.sent import sent_texts
from ctxsieve_protocol import timeline as wire
from ctxsieve_protocol.ledger import SentMessage
from ctxsieve_protocol.session import ListSessionsParams


def sessions(folders: Sequence[Overview], params: ListSessionsParams) -> wire.OverviewResult:
    found = [(folder, family) for folder in folders for family in folder.families()]
    recent = sorted(found, key=lambda pair: -pair[1].updated)[: params.limit]
    described = (folder.describe(family) for folder, family in recent)
    return wire.OverviewResult(
        sessions=sorted(described, key=lambda it: (-it.started, it.folder, it.session)),
        omitted=len(found) - len(recent),
    )


def alerts(folders: Sequence[Overview], params: wire.SinceParams) -> wire.AlertsResult:
    found = [(folder, family) for folder in folders for family in folder.families()]
    raised = (alert for folder, family in found for alert in folder.alerts(family, params.since))
    return wire.AlertsResult(alerts=sorted(raised, key=lambda alert: alert.time))


def timeline(folder: Overview, params: wire.TimelineParams) -> wire.TimelineResult:
    family, redactor = folder.family(params.session), folder.sessions.redactor().plain
    requests = (
        request
        for member in family.members
        for request in requests_since(folder.sessions, folder.ledger, member, params.since)
    )
    return wire.TimelineResult(
        overview=folder.describe(family),
        requests=sorted(requests, key=lambda request: (request.time, request.sequence)),
        alerts=sorted(folder.alerts(family), key=lambda alert: alert.time),
        exposures=[it for member in family.members for it in folder.exposures(member, redactor)],
    )


def compare(folder: Overview, params: wire.CompareParams) -> wire.CompareResult:
    session = folder.reader.find(params.session)
    entry, sent = folder.ledger.request(session.keys, params.sequence)
    texts = sent_texts(folder.sessions, session.keys, sent, entry.time)
    compared, remade = comparisons(folder.sessions, session.keys, entry, sent.get("head", ""))
    exposures = folder.exposures(session, folder.sessions.redactor().plain)
    return wire.CompareResult(
        entry=entry,
        messages=[SentMessage(role=role, text=text) for role, text in texts],
        exposures=[it for it in exposures if entry.sequence in it.requests],
        comparisons=compared,
        remade=remade,
    )
