"""Turns a fuzzer's bytes into changes to a sound JSON document, so that it gets past the door."""

import copy

ODD = [
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    1e308,
    "",
    "x",
    "\ud800",
    "{",
    [],
    [[]],
    [{}],
    ["x"],
    [None],
    {},
]


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def mutated(document, choices):
    """`choices` is an atheris.FuzzedDataProvider."""
    document, pick = copy.deepcopy(document), choices.PickValueInList
    for _ in range(choices.ConsumeIntInRange(0, 4)):
        if not (found := list(places(document))):
            break
        (owner, key), (other, other_key) = pick(found), pick(found)
        borrowed = copy.deepcopy(other[other_key])
        match choices.ConsumeIntInRange(0, 5):
            case 0:
                del owner[key]
            case 1:
                owner[key] = borrowed
            case 2 if isinstance(owner, list):
                owner.insert(key, borrowed)
            case 2:
                owner[str(other_key)] = borrowed
            case 3:
                owner[key] = choices.ConsumeUnicode(12)
            case _:
                owner[key] = copy.deepcopy(pick(ODD))
    return document


def torn(data, choices):
    """Mostly as it is; else with a stretch of bytes replaced."""
    if choices.ConsumeIntInRange(0, 3) < 3:
        return data
    start = choices.ConsumeIntInRange(0, len(data))
    end = start + choices.PickValueInList([0, 1, 20, len(data)])
    return data[:start] + choices.ConsumeBytes(choices.ConsumeIntInRange(0, 8)) + data[end:]
