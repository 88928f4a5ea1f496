"""Tokens whose prefix also begins names in code, ids or lines of base64."""

# Words by which an issuer that is in no table still says that this is a credential.
_LABEL = "(?:sk|pat|key|apikey|api|token|tok|secret|sec|live|prod|production|sandbox)"
_STAGE = r"(?:(?:test|dev|staging|user|org|v\d)[_-])?"

FORMATS = (
    ("vault-token", r"[sr]\.[[:alnum:]]{24}(?:\.[[:alnum:]]{5})?", r"\.[[:alnum:]]{24}\b"),
    ("vault-token", r"b\.AAAAA[\w-]{60,}"),
    ("square-token", r"EAAA[\w+=-]{22,60}"),
    ("brave-key", r"BSA[\w-]{24,40}"),
    ("browser-use-key", r"bu_[\w-]{42,46}"),
    ("clickhouse-secret", r"4b1d[[:alnum:]]{38}"),
    ("composio-key", r"[ou]?[ac]k_[\w-]{20}"),
    ("crates-token", r"cio[[:alnum:]]{32}"),
    ("cursor-key", r"(?:key|crsr)_[0-9a-f]{64}"),
    ("databento-key", r"db-[[:alnum:]]{29}"),
    ("dify-key", r"(?:app|dataset)-[[:alnum:]]{24}"),
    ("dropbox-token", r"[[:alnum:]]{11}A{10}[\w=-]{43}", r"A{10}[\w=-]{10}"),
    ("hcaptcha-secret", r"ES_[[:xdigit:]]{32}"),
    ("mailgun-key", r"key-[[:alnum:]]{32}(?:[[:alnum:]]{32})?"),
    ("mappedin-key", r"mi[ks]_[[:alnum:]]{25,51}"),
    ("moneywave-key", r"ts_[A-Z0-9]{28,34}"),
    ("nats-seed", r"S[ACNOUX]A[A-Z2-7]{55}"),
    ("nightfall-key", r"NF-[[:alnum:]]{32}"),
    ("pushbullet-token", r"o\.[[:alnum:]]{32}"),
    ("retell-key", r"key_[0-9a-f]{28}"),
    ("runway-key", r"key_[[:xdigit:]]{128}"),
    ("scale-key", r"live_(?:auth_)?[0-9a-f]{32}"),
    ("statsig-key", r"(?:secret|console)-[[:alnum:]]{40,48}"),
    ("sqreen-token", r"org_[0-9a-f]{56,64}"),
    ("voyage-key", r"(?:pa|al)-[\w-]{43}"),
    ("yandex-key", r"YC[A-Z][\w-]{37}"),
    (
        "api-key",
        rf"(?:[a-z][a-z0-9]+[_-]){{1,3}}{_LABEL}[_-]{_STAGE}[[:alnum:]]{{20}}[\w-]*",
        rf"[_-]{_LABEL}[_-]{_STAGE}[[:alnum:]]{{16}}",
    ),
    # Ids have a prefix too, but are shorter or in hex.
    ("token", r"[a-z]{2,6}_[a-z0-9]{0,9}[A-Z][[:alnum:]]{32,}", r"_[[:alnum:]]{20}"),
    ("api-key", r"sk[_-][a-z]{2,12}[_-][\w-]{24,}"),
)
