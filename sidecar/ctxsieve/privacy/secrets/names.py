"""What the name of a variable, field or option says about its value."""

from enum import Enum
from functools import lru_cache

from ctxsieve.privacy.secrets.values import is_password, is_random, words
from ctxsieve.text.patterns import lazy_regex


class Expected(Enum):
    """What a value must be to count as a secret, from the most telling name to the least."""

    PASSWORD = "anything but a stand-in"
    TOKEN = "something generated"
    MAYBE = "something long and generated"
    UNLIKELY = "something long and generated that is no hash or id"


# RE2 patterns for the names worth classifying, from their keyword to their end.
_REST = r"(?:[_A-Z0-9-][\w-]*)?"
PASSWORD_NAME = rf"(?i:pass(?:w(?:or)?d|wort|phrase|code)?|pwd?|psk|secret|mnemonic){_REST}"
TOKEN_NAME = (
    r"(?i:token|key|credentials?|creds|auth(?:orization)?|_pat|sessid|salt|bearer|login|pepper)"
    + _REST
)


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PASSWORDS = ("password", "passwd", "passwort", "passphrase", "passcode", "psk", "mnemonic")
_SHORT_PASSWORDS = _word_set("pass pw pwd")
_RUN_TOGETHER = lazy_regex(r"(.+?)(?:pass|pwd?)")  # as in MYSQLPASS
# What stands before "pass" or "pwd" in words that have nothing to do with passwords.
_OTHER_PASSES = _word_set("""
    by com encom sur over under tres low high band all multi render sub pre post ask get old""")
_TOKENS = ("token", "secret", "credential", "credentials", "creds", "authorization", "sessid")
_WEAK = _word_set("auth pat salt bearer login pepper")
# Last words that only say which copy of the secret this is.
_COPIES = _word_set("value val string str text plain raw b base hex new old prod dev test staging")
# Last words that make it a fact about a secret.
_FACTS = _word_set("""
    id ids name names type kind file path dir url uri endpoint host header field param prefix suffix
    length len size count limit ttl timeout expiry expires at time date hash digest sha checksum
    fingerprint thumbprint ref arn version format pattern regex re label hint policy method mode
    algorithm alg address addr code chars alphabet error message msg index class env var provider
    user username sock uuid guid etag strategy commit rev oid scope scopes audience""")
_SERVICES = _word_set("""
    db database smtp mail email ftp ssh admin root user mysql pg postgres redis mongo rabbitmq ldap
    proxy auth login default sudo become vault wifi key store keystore require bind master sql
    mariadb mssql oracle app api web ssl cert truststore""")
_SECRET_KEYS = _word_set("""
    api access secret private priv auth signing sign encryption encrypt enc decryption crypto master
    account license licence client app application subscription service session shared preshared
    admin root role deploy hmac aes jwt consumer webhook functions write ingest server unseal
    validation developer integration record""")
# Services whose keys are bare hex or a UUID, which under any other name would pass for an id.
_ISSUERS = _word_set("""
    abuseipdb adafruit adobe agora airbrake airtable algolia amplitude apollo asana assemblyai
    azure bing bitly browserstack bugsnag clarifai clearbit cloudflare cloudinary codacy codecov
    cohere coinbase coveralls datadog deepgram deepl diffbot elevenlabs etherscan exa facebook
    fastly finnhub flagsmith flickr gemstash giphy gumroad heroku honeycomb hubspot hunter imgur
    infura intercom ipinfo ipstack klaviyo lastfm mailchimp mailgun mailjet mandrill mapquest
    mistral mixpanel nessus newrelic openai opencage openweather openweathermap opsgenie
    pagerduty pendo pexels pinecone pingdom pixabay postmark pusher pushover relic rollbar sauce
    scaleway segment sendgrid sentry serper shodan snyk sparkpost speech splunk steam tmdb
    together translator trello twilio twitch twitter unsplash virustotal vonage weather wechat
    yelp zendesk""")
_OPEN_KEYS = _word_set("""
    public pub publishable cache primary foreign sort partition row range hash gpg pgp idempotency
    object s bucket file lookup unique index map dedup dedupe routing translation site host project
    issue node item state storage lock query task meta resource hot recv socket ws fips""")
_OPEN_TOKENS = _word_set("""
    page next continuation pagination cursor sync resume cancel cancellation eos bos pad unk sep cls
    mask stop starting start end special idempotency progress lock change contract base quote
    public request action input output per""")
_SHARED_SECRETS = _SECRET_KEYS | _word_set("cookie oauth nextauth token radius turn")
_DIGEST = lazy_regex(r"(?:\w+[-_:/])*(?:0x)?[0-9a-fA-F-]+|[a-z]+_\w+|(?:sha\d+-|AAAA|MI[IG]).*")
_HUMAN_MADE = lazy_regex(r"(?!.*(?:[Tt]oken|Key|^key))[A-Za-z]{6,}[!@#$%&*]?\d\d+[!@#$%&*]*")
_TOKEN_ALPHABET = lazy_regex(r"[\w+/=.~%:|-]+")


@lru_cache(maxsize=4096)
def classify(name: str) -> tuple[Expected, str] | None:
    """How much the name promises and the kind of its secret, or None for an ordinary name."""
    parts = [word for word in words(name.rpartition("::")[2]) if not word.isdigit()]
    while len(parts) > 1 and parts[-1] in _COPIES:
        parts.pop()
    if not parts or "__SIEVE_" in name:
        return None
    if found := _by_last_word(parts, name.isupper()):
        return found
    if parts[-1] not in _FACTS or (parts[-2:] == ["secret", "id"] and "vault" in parts):
        for end in range(len(parts) - 1, 0, -1):  # as in API_KEY_BILLING
            found = _by_last_word(parts[:end], name.isupper())
            if found and found[0] in (Expected.PASSWORD, Expected.TOKEN):
                return Expected.MAYBE, found[1]
    return None


def _by_last_word(parts: list[str], all_caps: bool) -> tuple[Expected, str] | None:
    last, before = parts[-1], parts[-2] if len(parts) > 1 else ""
    if last.endswith(_PASSWORDS) or last == "masterauth" or before + last in _PASSWORDS:
        return Expected.PASSWORD, "password"
    if last in _SHORT_PASSWORDS:
        sure = before in _SERVICES or parts == ["pwd"]
        return Expected.PASSWORD if sure else Expected.TOKEN, "password"
    if joined := _RUN_TOGETHER.fullmatch(last):
        if joined[1] in _SERVICES:
            return Expected.PASSWORD, "password"
        if joined[1] not in _OTHER_PASSES and len(parts) <= 3:  # more parts make it a random string
            return Expected.TOKEN, "password"
    if last.endswith("secret"):
        sure = before in _SHARED_SECRETS
        return Expected.PASSWORD if sure else Expected.TOKEN, "secret"
    if last.endswith(_TOKENS):
        is_open = before in _OPEN_TOKENS or _is_cursor(parts) or parts[-3:-1] == ["public", "key"]
        return None if is_open else (Expected.TOKEN, "token")
    if last.endswith("key"):
        before = last.removesuffix("key") or before
        if before in _OPEN_KEYS or ("public" in parts[-3:] and before != "api"):
            return None
        if before in _ISSUERS or (before != "api" and before.endswith("api")):
            return Expected.TOKEN, "api-key"
        if before in _SECRET_KEYS:
            return Expected.TOKEN, "api-key" if before == "api" else "key"
        return Expected.MAYBE if all_caps and before else Expected.UNLIKELY, "key"
    return (Expected.MAYBE, "token") if last in _WEAK else None


def qualifies_key(word: str) -> bool:
    """Whether "key" after this word, as in "API key", is a secret."""
    return word.lower() in _SECRET_KEYS or word.lower() in _ISSUERS


def _is_cursor(parts: list[str]) -> bool:
    return parts[0] == "next" and parts[-1] == "token" and "auth" not in parts


def fits(expected: Expected, value: str) -> bool:
    """Whether a literal value is what a name of that sort would hold if it were a secret."""
    if expected is Expected.PASSWORD:
        return is_password(value)
    if expected is Expected.TOKEN:
        return is_random(value, 8) or (bool(_HUMAN_MADE.fullmatch(value)) and is_password(value))
    if not _TOKEN_ALPHABET.fullmatch(value) or not is_random(value):
        return False
    return expected is Expected.MAYBE or (len(value) >= 20 and not _DIGEST.fullmatch(value))
