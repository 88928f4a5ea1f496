"""Tells a credential from the words, references and samples that stand in its place."""

import base64
import binascii
import re
from itertools import pairwise

from ctxsieve.text.patterns import lazy_regex

_SAMPLE = 128  # enough of a value to judge it by

# Each letter with those that commonly follow it: 97% of the pairs in words, 44% of random ones.
_FOLLOWERS = """
    a:bcdfgiklmnprstuvwxy b:aceijlorsuy c:acehiklorstuy d:abdeilnorstu e:abcdefgilmnopqrstuvwxy
    f:aefilorstuy g:aeghilnorsu h:aeilortu i:abcdefglmnoprstvxz j:esu k:eilns l:acdeilopstuvy
    m:abeimopsu n:acdefghiklnoprstuvy o:abcdfgiklmnoprstuvwx p:aehiloprstuy q:u
    r:acdefgiklmnoprstuvwy s:acefhiklmnopstuwy t:acdefhilmnoprstuwy u:abcdefgilmnoprst v:aeio
    w:aehinors x:ceipt y:eimnpst z:ae"""
_NATURAL = frozenset((row[0], after) for row in _FOLLOWERS.split() for after in row[2:])

_PIECES = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_JUMBLE = lazy_regex(
    r"""[a-z][A-Z]{1,2}[a-z]?(?=\d|[a-z]?[A-Z])  # capitals that begin no word
    | [A-Z]{2}[a-z](?![a-z])
    | [A-Za-z]\d++(?=[A-Za-z])  # digits between letters""",
    re.VERBOSE,
)
_DIGIT_WITHIN = lazy_regex(r"[a-z]\d++(?=[a-z])")
_HEX = lazy_regex(r"(?=.*\d)[0-9a-fA-F-]{12,}")
_BLANKED = lazy_regex(
    r"""(?i: example | placeholder | change[-_ ]?(?:me|this|it) | replace[-_ ]?(?:me|th|with) )
    | (?<![A-Za-z0-9]) (?: (?:your|YOUR|Your)[-_ A-Z] | 0{12} )
    | (?i: x{6} | redacted ) | \*{4} | \*{3}$ | ^\*{3} | [•…] | __SIEVE_  # masked""",
    re.VERBOSE,
)
_REFERENCE = lazy_regex(
    r"""^(?: \$[{(] | \$\d$ | \$env: | %\w+%$ ) | \$\{\w+[}:.\[] | \$\([a-z]+[ )]  # shells
    | [$\#]\{(?: \\*["'`] | $ | \ ?[a-zA-Z_][\w.]+[(}\ ?] ) | \\\([a-z][\w.]+\)  # interpolation
    | ^(?: \{[{%] | \#\{ | <[%?] | \(\( | @\w+@$ | __\w+__$ ) | \{\{(?:[ .]|\w+\}\})  # templates
    | ^(?: %\( | (?:%[\d.]*[a-z]\W?)+$ | \{[\w.:!]*\}?$ ) | \{[a-z_]+(?:[.\[(].*)?\}  # formats
    | ^(?: \{[A-Z_]{2,}[.\[].*\}$ | <[A-Z_]{2,}> )  # a constant's member, a blank to fill in
    | ^(?: ENC[\[(] | !(?:Ref|Sub|vault) )  # encrypted, or kept elsewhere
    | ^(?: <.*> | \[[\w .-]*\]? | \w+\]+ | --[a-z-]+ | \(.*\) | [\[{].*\ .*[\]}] )$  # usage text
    | ^(?: [\[{]+(?:\s*\\*["']|\.{3}) | \[ctxsieve )  # a structure, or our own marker""",
    re.VERBOSE,
)
_VARIABLE = lazy_regex(r"\$+([A-Za-z_]\w*)(?:(?:\.|->|\[|/|:).*)?")
_LOCATION = lazy_regex(
    r"""^(?: [a-z][a-z0-9+]*:// | (?:arn|urn|file|classpath|env|vault|secret): | projects/.*/secret
    | [A-Za-z]:[\\/] | (?:~|\.\.?)[/\\] | /[a-z]{4,}/
    | /(?:tmp|home|run|etc|var|usr|opt|srv|mnt|app|root|dev|Users)\b )
    | \.(?: pem|key|crt|pub|p12|pfx|jks|env | json|txt|ya?ml|py|[jt]sx?|html|md|csv|log
    | png|svg|jpe?g|mp4|pdf | zip|tar|gz|bz2 | com|org | default )$""",
    re.VERBOSE,
)
_NOTATION = lazy_regex(
    r"""\[\^?(?:\w-\w|\\) | \(\?[:P<=!i] | \\[dswSWb][+*{] | \.[*+]\??[)$]  # regular expressions
    | ^[\^~<>=v ]*\d+\.[\dx*]+(?:\.|$) | ^\d{4}-\d\d-\d\d  # versions and dates
    | ^[a-z][a-z\d.-]*(?: -\d+\.\d+\. | (?::[a-z-]+)*[:@]v?\d+\.\d+\b )[\w.:-]*$  # packages
    | ^[a-z]*\[[a-z-]+=[a-z]+\]$  # CSS selectors
    | ^-?\d[\d_]*(?: \.\d+ | (?:\.\d*)?[eE][-+]?\d{1,3} | [*/][\d*/]+ | /[smhd]\b.* )$  # amounts
    | ^0x[0-9a-fA-F]{1,16}$ | ^\#[0-9a-fA-F]{3,8}$ | ^\\+(?:033|x1b|e)\[  # flags, colours""",
    re.VERBOSE,
)
_NAME_ENDINGS = ("Key", "_key", "-key", "_KEY", "Token", "token", "TOKEN", "Secret", "secret")
_COMPOUND_NAME = lazy_regex(
    r"\.?(?:[a-z]+\d?[._]){2,}[A-Za-z]+|(?:[A-Z]+_){2,}[A-Z]*\d*|[a-z]+\.\$\w+"
)
# Paths and dotted names, whose short parts need not be words: lib/zip.ex+lib/qux.ex
_PART = r"(?:[A-Z]?[a-z]{1,14}(?:\d{1,3}[a-z]?)?|[A-Z]{1,8}|\d{1,4})"
_PATH = lazy_regex(rf"(?=.*[./])(?=.*[a-z]{{3}}){_PART}(?:[./:+,@#|_-]+{_PART}){{2,}}")
# How public keys and certificates begin: armoured, that in base64, as SSH writes them, as bare DER.
_PUBLIC_KEY = lazy_regex(
    r"""-{4,5}\ ?BEGIN\ (?:[A-Z0-9]+\ )*(?:PUBLIC|CERTIFICATE)
    | LS0tLS1CRUdJTiB(?:DRVJUSUZJQ0FUR|QVUJMSUMgS0VZ|SU0EgUFVCTElD)
    | ssh-(?:rsa|dss|ed25519)\b | ecdsa-sha2-nistp | sk-(?:ssh|ecdsa)- | AAAA(?:[BC]3Nza|E2VjZHNh)
    | MII[BC][I-o]jANBgkq | MIGfMA0GCSq | MII[BC]CgKCA | M(?:FkwEw|HYwEA|FYwEA)YHKoZI | MCowBQYDK2V
    | MII[A-Za-z0-9+/]{3}CCA | age1[a-z0-9]{58}$ | pk_(?:live|test)_ | sb_publishable_""",
    re.VERBOSE,
)
_ESCAPED_LETTER = lazy_regex(
    r"\\+u(?!00[0-7])[0-9a-fA-F]{4}|(?:\\+x[89a-f][0-9a-f]){2,}|&(?:[lr][sd]quo|#8\d{3});"
)
_COUNTING = lazy_regex(r"(?i)1234567|abcdefg|a1b2c3|abc123|123abc|deadbeef")

_CREDENTIAL = lazy_regex(r"(?i)pass(?:w|ph)|secret|token|credential|api.?key|pwd")
# Defaults and test values that everyone knows, alone or strung together.
_STOCK = lazy_regex(
    r"""(?ix)(?:pass(?:word|wd|phrase)?|pwd?|secrets?|token|key|api|test(?:ing)?|dummy|fake|mock
    |sample|demo|dev|local|default|admin|root|guest|user(?:name)?|my(?:sql)?|postgres(?:ql)?|redis
    |mongo|minio|db|app|new|old|wrong|bad|good|(?:in)?(?:valid|correct|secure)|strong|super|very
    |some(?:thing)?|any(?:thing)?|other|the|here|not?|foo|bar|baz|abc|xyz|x+|todo|tbd|none|null|nil
    |undefined|true|false|yes|string|str|text|value|required|optional|hidden|empty|unset|unknown
    |masked|prompt|include|omit|anonymous|always|never|blah|oauth|basic|site|host|a(?=[ %])
    |%20|[-_. ]|@(?=site|host)|\d{1,6}(?!\d))++"""
)


def words(text: str) -> list[str]:
    """`dbPassword2` and `DB_PASSWORD_2` both give db, password, 2."""
    return [piece.lower() for piece in _PIECES.findall(text)]


def unescaped(value: str) -> str:
    """The value with one non-ASCII character for each that JSON, a repr or HTML has spelled out."""
    return _ESCAPED_LETTER.sub("é", value)


def _letter_pairs(pieces: list[str]) -> tuple[int, int]:
    """How many neighbouring letters are common in words, and how many pairs there are."""
    pairs = [pair for piece in pieces if piece.isalpha() for pair in pairwise(piece)]
    return sum(pair in _NATURAL for pair in pairs), len(pairs)


def is_wordy(value: str) -> bool:
    """Whether a person, rather than a random generator, put these characters together."""
    value = value[:_SAMPLE]
    pieces = words(value)
    if len(_DIGIT_WITHIN.findall(value)) > 1:
        return False
    natural, pairs = _letter_pairs(pieces)
    return natural >= 0.8 * pairs and natural >= 1.8 * len(pieces) and not _HEX.fullmatch(value)


def is_gibberish(value: str) -> bool:
    """Stricter than not being wordy: a name made of abbreviations does not pass either."""
    value = value[:_SAMPLE]
    natural, _ = _letter_pairs(words(value))
    is_varied = len(set(value)) >= 10 and value.count("A") < len(value) / 3
    is_name = sum(map(value.count, "_-")) > 1 + len(value) / 6
    return (
        is_varied and not is_name and (natural < 0.42 * len(value) or bool(_HEX.fullmatch(value)))
    )


def is_jumbled(value: str) -> bool:
    """Whether cases and digits alternate as they do in no name and no expression."""
    value = value[:_SAMPLE]
    jumbles = len(_JUMBLE.findall(value))
    return len(value) >= 8 and jumbles > len(value) // 12 and not is_wordy(value)


def is_blanked(value: str) -> bool:
    """Whether the value is a sample from a manual, or has been masked already."""
    return _BLANKED.search(value, 0, _SAMPLE) is not None


def names_credential(value: str) -> bool:
    """Whether it speaks of a credential, as labels and variables do, rather than being one."""
    return _CREDENTIAL.search(value, 0, _SAMPLE) is not None


def is_public_key(value: str) -> bool:
    """Whether the value begins as a public key or a certificate does."""
    return _PUBLIC_KEY.match(value) is not None


def is_reference(value: str) -> bool:
    """Whether it is a variable, a template or a blank, which something else will fill in."""
    sample = value[:_SAMPLE]
    if variable := _VARIABLE.fullmatch(sample):
        name = variable[1]
        if name.isupper() or len(name) < 8 or "_" in name or is_wordy(name):
            return True
    return _REFERENCE.search(sample) is not None


def _stands_in(value: str) -> bool:
    sample = value[:_SAMPLE]
    return bool(
        value.endswith("...")
        or len(set(sample)) < 3
        or is_blanked(sample)
        or is_reference(sample)
        or is_public_key(sample)
        or _LOCATION.search(sample)
        or _NOTATION.search(sample)
        or (value[0] == "/" and is_wordy(sample))
    )


def is_password(value: str) -> bool:
    """For a literal in a place where only a password goes: anything but a stand-in."""
    if len(value) < 4 or _STOCK.fullmatch(value[:_SAMPLE]) or _stands_in(value):
        return False
    is_label = names_credential(value) and re.fullmatch(r"[A-Za-z_. :/-]+\d?", value)
    return not is_label or is_jumbled(value)


def is_random(value: str, shortest: int = 16) -> bool:
    """Whether it looks generated: long, unbroken, and neither words nor counting."""
    if len(value) < shortest or " " in value or not value.isascii():
        return False
    sample = value[:_SAMPLE]
    digits = sum(map(str.isdigit, sample))
    if len(value) < 16 and digits in (0, len(sample)) and len(words(sample)) < len(value) / 3:
        return False
    is_counting = len(value) < 32 and _COUNTING.search(sample)
    if is_counting or (len(value) < 16 and names_credential(value)):
        return False
    if value.endswith(_NAME_ENDINGS) or _COMPOUND_NAME.fullmatch(sample) or _PATH.fullmatch(sample):
        return False
    return any(map(str.isalnum, sample)) and not is_wordy(sample) and not _stands_in(value)


def from_base64(blob: str) -> str | None:
    """The text that the blob encodes, in either alphabet, or None if it holds anything else."""
    blob = blob.rstrip("=")
    blob = blob[:-1] if len(blob) % 4 == 1 else blob  # one spare character encodes no byte
    try:
        return base64.b64decode(blob + "==", altchars=b"-_").decode()
    except (binascii.Error, ValueError):
        return None


def is_login(blob: str) -> bool:
    """Whether this is `user:password` in base64, as in basic authentication."""
    login = from_base64(blob) or ""
    return login.isprintable() and ":" in login and len(login) > 4
