"""Gemini's rules for a request, from its documentation. Written without our own code."""

import json

STAND_IN = "skip_thought_signature_validator"
DATA = {"text", "inlineData", "fileData", "functionCall", "functionResponse"}
DATA |= {"executableCode", "codeExecutionResult"}


def request_in(body):
    return body.get("request", body)


def is_gemini(body):
    return "contents" in request_in(body)


def each(item, key):
    return [part[key] for part in item["parts"] if key in part]


def results(body):
    answers = (a for item in request_in(body)["contents"] for a in each(item, "functionResponse"))
    responses = [answer["response"] for answer in answers]
    return [
        r.get("output") or r.get("error") or r.get("result") or json.dumps(r) for r in responses
    ]


def joined(contents):
    """A streamed reply may come back as one content for each chunk."""
    turns = []
    for item in contents:
        if turns and item.get("role") == turns[-1].get("role") == "model" and item.get("parts"):
            turns[-1] = item | {"parts": turns[-1]["parts"] + item["parts"]}
        else:
            turns.append(item)
    return turns


def fault(body, path, issued=None):
    """Why Google would refuse `body`. `issued` are the signatures that it has given out."""
    request = request_in(body)
    contents, model = joined(request["contents"]), body.get("model", path)
    checks = (
        ["unknown field: model"] if ":" in path and "model" in request else [],
        _shapes(contents),
        _pairing(contents),
        _signatures(contents, issued, needed="gemini-2" not in model),
    )
    return next((problem for check in checks for problem in check), None)


def _shapes(contents):
    for index, item in enumerate(contents):
        if item.get("role", "user") not in ("user", "model") or not item.get("parts"):
            yield f"content {index} needs a valid role, and parts"
        if any(len(DATA & set(part)) != 1 for part in item["parts"]):
            yield f"content {index}: a part must have exactly one kind of data"
        for answer in each(item, "functionResponse"):
            if not isinstance(answer.get("response"), dict):
                yield f"content {index}: a response must be an object"
            if any(set(part) - {"inlineData", "fileData"} for part in answer.get("parts", [])):
                yield f"content {index}: a response's parts must be media"


def _pairing(contents):
    nothing = {"role": "model", "parts": []}
    for before, item in zip([nothing, *contents], [*contents, nothing], strict=True):
        called = sorted(call["name"] for call in each(before, "functionCall"))
        if called != sorted(answer["name"] for answer in each(item, "functionResponse")):
            yield "a turn of calls must be followed by one turn with a response to each"
        if each(item, "functionCall") and before.get("role") == "model":
            yield "a call must come straight after a user turn or a function response"


def _signatures(contents, issued, needed):
    spoke = [
        index
        for index, item in enumerate(contents)
        if item.get("role") != "model" and not each(item, "functionResponse")
    ]
    for index, item in enumerate(contents):
        calls = [part for part in item["parts"] if "functionCall" in part]
        if needed and index > spoke[-1] and calls and not calls[0].get("thoughtSignature"):
            yield f"content {index}: a function call is missing a thought_signature"
        for signature in each(item, "thoughtSignature") if issued is not None else ():
            if (
                signature.replace("-", "+").replace("_", "/") not in issued
                and signature != STAND_IN
            ):
                yield f"content {index}: corrupted thought signature"
