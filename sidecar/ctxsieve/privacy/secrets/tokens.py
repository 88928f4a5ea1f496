"""Tokens that their issuer made recognisable. A new provider is one row."""

import re
from collections.abc import Iterator
from functools import partial

from ctxsieve.privacy.secrets.base import Match, Recognizer, Secret
from ctxsieve.privacy.secrets.values import is_blanked, is_wordy

# Group 1, if any, is the secret. Lengths are open-ended and mostly below the issuer's, so that a
# clipped or lengthened token still goes whole. The first row to match names the kind.
FORMATS = (
    # Model providers
    ("anthropic-key", r"sk-ant-[a-z]{2,8}\d\d-[\w-]{20,}"),
    ("openrouter-key", r"sk-or-v\d-[0-9a-f]{32,}"),
    ("openai-key", r"sk-(?:proj|svcacct|admin|None|service)-[\w-]{20,}"),
    ("openai-key", r"sk-[[:alnum:]]{20}T3BlbkFJ[[:alnum:]]+"),
    ("langfuse-key", r"sk-lf-[0-9a-f-]{36}"),
    ("api-key", r"sk-(?:[a-z]{2,8}-)?[[:alnum:]]{20}[\w-]*"),
    ("groq-key", r"gsk_[[:alnum:]]{40,}"),
    ("huggingface-token", r"(?:hf_(?:oauth_)?|api_org_)[[:alnum:]]{30,}"),
    ("xai-key", r"xai-[[:alnum:]]{40,}"),
    ("perplexity-key", r"pplx-[[:alnum:]]{40,}"),
    ("replicate-token", r"r8_[[:alnum:]]{35,}"),
    ("cerebras-key", r"csk-[a-z0-9]{40,}"),
    ("fireworks-key", r"fw_[[:alnum:]]{22,}"),
    ("together-key", r"tgp_v1_[\w-]{40,}"),
    ("nvidia-key", r"nvapi-[\w-]{50,}"),
    ("anyscale-key", r"esecret_[[:alnum:]]{20,}"),
    ("langsmith-key", r"lsv2_(?:pt|sk)_[0-9a-f]{32}\w*"),
    ("pinecone-key", r"pcsk_\w{50,}"),
    ("tavily-key", r"tvly-(?:dev-|prod-)?[[:alnum:]]{28,}"),
    ("firecrawl-key", r"fc-[0-9a-f]{32}\b"),
    ("jina-key", r"jina_[0-9a-f]{32}[\w-]{20,}"),
    ("llamacloud-key", r"llx-[[:alnum:]]{40,}"),
    ("runpod-key", r"rpa_[[:alnum:]]{40,}"),
    ("wandb-key", r"wandb_v1_\w{50,}"),
    ("bedrock-key", r"(?:ABSKQmVkcm9ja0FQSUtleS|bedrock-api-key-)[[:alnum:]+/]{40,}=*"),
    # Code hosts, registries and CI
    ("github-token", r"gh[pousr]_[[:alnum:]]{20,}"),
    ("github-token", r"github_pat_[[:alnum:]]{20}\w*"),
    ("gitlab-token", r"gl(?:pat|dt|rt|rtr|cbt|ptt|ft|imt|agent|oas|soat|ffct|wt)-[\w.-]{19,}[\w-]"),
    ("gitlab-token", r"GR1348941[\w-]{20,}"),
    ("atlassian-token", r"AT(?:ATT3|CTT3|BB)[\w=-]{28,}"),
    ("bitbucket-token", r"BBDC-[[:alnum:]+/]{40,}"),
    ("azure-devops-token", r"[[:alnum:]]+JQQJ99[[:alnum:]]{20,}=*"),
    ("sourcegraph-token", r"sgp_(?:[0-9a-f]{16}_|local_)?[0-9a-f]{40}"),
    ("npm-token", r"npm_[[:alnum:]]{36,}"),
    ("pypi-token", r"pypi-Ag[\w-]{40,}"),
    ("rubygems-key", r"rubygems_[0-9a-f]{48,}"),
    ("nuget-key", r"oy2[a-z0-9]{43}\b"),
    ("clojars-token", r"CLOJARS_[0-9a-f]{60}"),
    ("docker-token", r"dckr_(?:pat|oat)_[\w-]{24,}"),
    ("docker-swarm-token", r"SWM(?:TKN|KEY)-1-[[:alnum:]+/-]{40,}"),
    ("artifactory-token", r"(?:AKCp|cmVmdGtuOjAx)[[:alnum:]]{50,}"),
    ("circleci-token", r"CCI(?:PAT|PRJ)_\w{50,}"),
    ("buildkite-token", r"bk(?:ua|aa|ct|pt|ar)_[\w.]{39,}\w"),
    ("sonar-token", r"sq[apu]_[0-9a-f]{40}"),
    ("postman-key", r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}"),
    # Clouds and infrastructure
    ("aws-access-key", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b"),
    ("aws-session-token", r"(?:IQoJb3JpZ2lu|F[wQ]oGZXIvYXdz|FQoDYXdz)[[:alnum:]+/]{50,}=*"),
    ("google-key", r"AIza[\w-]{30,}"),
    ("google-client-secret", r"GOCSPX-[\w-]{24,}"),
    ("google-token", r"ya29\.[\w.-]{30,}[\w-]"),
    ("google-token", r"1//0[\w-]{40,}"),
    ("firebase-key", r"AAAA[\w-]{7}:APA91b[\w-]{100,}"),
    ("azure-client-secret", r"[\w.~-]{3}[78]Q~[\w.~-]{31,}"),
    ("alibaba-access-key", r"LTAI[[:alnum:]]{16,20}\b"),
    ("tencent-access-key", r"AKID[[:alnum:]]{32}\b"),
    ("yandex-key", r"(?:AQVN|y0_A)[\w-]{35,}"),
    ("digitalocean-token", r"do[por]_v1_[0-9a-f]{40,}"),
    ("cloudflare-token", r"cf(?:k|ut|at)_[[:alnum:]]{40,}"),
    ("cloudflare-token", r"v1\.0-[0-9a-f]{24}-[0-9a-f]{100,}"),
    ("heroku-key", r"HRKU-[\w-]{36,}"),
    ("fly-token", r"(?:fo1_[\w-]{40,}|fm[12][ar]?_[[:alnum:]+/]{80,}=*)"),
    ("netlify-token", r"nf[pcoub]_[[:alnum:]]{36,}"),
    ("vercel-token", r"(?:vc[pikar]_|vercel_blob_rw_)\w{40,}"),
    ("render-key", r"rnd_[[:alnum:]]{26,}"),
    ("supabase-key", r"(?:sbp_(?:oauth_|v0_)?[0-9a-f]{40}|sb_secret_[\w-]{24,})"),
    ("planetscale-token", r"pscale_(?:tkn|pw|oauth)_[\w-]{30,}"),
    ("neon-key", r"(?:napi_[a-z0-9]{60,}|npg_[[:alnum:]]{12}\b)"),
    ("aiven-password", r"AVNS_[\w-]{16,}"),
    ("databricks-token", r"(?:dapi|dose)[0-9a-f]{32}(?:-\d)?"),
    ("confluent-secret", r"cflt[[:alnum:]+/]{60}"),
    ("vault-token", r"hv[sbr]\.[\w-]{24,}"),
    ("terraform-token", r"[[:alnum:]]+\.atlasv1\.[\w-]{50,}"),
    ("pulumi-token", r"pul-[0-9a-f]{40}"),
    ("doppler-token", r"dp\.(?:pt|st|sa|ct|scim|audit)\.(?:[\w-]+\.)?[[:alnum:]]{40,}"),
    ("1password-token", r"ops_eyJ[\w+/-]{100,}=*"),
    ("1password-key", r"A3-[A-Z0-9]{6}-[A-Z0-9-]{11,12}(?:-[A-Z0-9]{5}){3}"),
    ("tailscale-key", r"tskey-[a-z]+-[[:alnum:]]+-[[:alnum:]]{20,}"),
    ("openshift-token", r"sha256~[\w-]{43}"),
    ("k3s-token", r"K10[0-9a-f]{64}::\w+:\w+"),
    ("prefect-key", r"pn[ub]_[[:alnum:]]{36,}"),
    ("age-key", r"AGE-SECRET-KEY-(?:PQ-)?1[A-Z0-9]{50,}"),
    ("wallet-key", r"[xyzt]prv[1-9A-HJ-NP-Za-km-z]{100,}"),
    # Monitoring
    ("grafana-token", r"(?:glsa_\w{40,}|(?:glc_|eyJrIjoi)[[:alnum:]+/]{32,}=*)"),
    ("sentry-token", r"sntry[sua]_[\w+/=]{50,}"),
    ("newrelic-key", r"NR(?:AK|AA|II|IQ|RA)-[\w-]{27,}"),
    ("dynatrace-token", r"dt0[a-z]\d\d\.[A-Z0-9]{8,24}\.[A-Z0-9]{64}"),
    ("posthog-key", r"ph[xs]_[[:alnum:]]{40,}"),
    ("honeycomb-key", r"hc[a-z][im]k_[a-z0-9]{50,}"),
    # Messaging
    ("slack-token", r"(?:xoxe\.)?(?:xox[abcdeoprs]|xapp)-\d[[:alnum:]-]{16,}"),
    ("slack-token", r"xoxd-[[:alnum:]%+/]{40,}=*"),
    ("slack-webhook", r"hooks\.slack\.com/[a-z]+/T\w+/(?:\w+/)+([[:alnum:]]{16,})"),
    ("discord-webhook", r"discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d+/([\w-]{40,})"),
    ("discord-token", r"[MNO][DTjz][\w-]{22,26}\.[C-HX-Z][\w-]{5}\.[\w-]{27,}"),
    ("teams-webhook", r"/IncomingWebhook/([0-9a-f]{32}/[\w/-]{36,})"),
    ("zapier-webhook", r"hooks\.zapier\.com/hooks/catch/\d+/(\w{6,})"),
    ("telegram-token", r"(?:bot)?(\d+:AA[\w-]{32,})"),
    ("twilio-key", r"SK[0-9a-f]{32}\b"),
    ("sendgrid-key", r"SG\.[\w-]{20,24}\.[\w-]{30,}"),
    ("mailgun-key", r"key-[0-9a-f]{32}\b"),
    ("mailchimp-key", r"[0-9a-f]{32}-us\d\d?\b"),
    ("brevo-key", r"x(?:key|smtp)sib-[0-9a-f]{64}-[[:alnum:]]{16}"),
    ("resend-key", r"re_[[:alnum:]]{8}_[[:alnum:]]{24}\b"),
    ("facebook-token", r"EAA[A-Z][[:alnum:]]{90,}"),
    ("twitter-token", r"AAAAAAAAAAAAAAAAAAAAA[[:alnum:]%]{20,50}%3D[[:alnum:]]{40,}"),
    # Payments and business tools
    ("stripe-key", r"[sr]k_(?:live|test|prod|org)_[[:alnum:]]{16,}"),
    ("webhook-secret", r"whsec_[[:alnum:]+/]{24,}=*"),
    ("api-key", r"sk_[[:alnum:]]{32,}"),
    ("square-token", r"(?:sq0(?:atp|csp|csb)-[\w-]{22,}|EAAA[El][\w-]{59}\b)"),
    ("braintree-token", r"access_token\$(?:production|sandbox)\$\w{16}\$[0-9a-f]{32}"),
    ("plaid-token", r"access-(?:production|development|sandbox)-[0-9a-f-]{36}"),
    ("flutterwave-key", r"FLWSECK(?:_TEST)?-[0-9a-f]{32}-X"),
    ("shopify-token", r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}"),
    ("shippo-token", r"shippo_(?:live|test)_[0-9a-f]{40}"),
    ("easypost-key", r"EZ[AT]K[[:alnum:]]{54,}"),
    ("duffel-token", r"duffel_(?:live|test)_[\w-]{43}"),
    ("salesforce-token", r"00D[[:alnum:]]{12,15}![\w.]{80,}"),
    ("hubspot-token", r"pat-(?:na|eu|ap)\d-[0-9a-f-]{36}"),
    ("notion-token", r"(?:ntn_|secret_)[[:alnum:]]{43,}"),
    ("linear-key", r"lin_(?:api|oauth)_[[:alnum:]]{32,}"),
    ("airtable-token", r"pat[[:alnum:]]{14}\.[0-9a-f]{64}"),
    ("figma-token", r"fig[dur]_[\w-]{36,}"),
    ("dropbox-token", r"sl\.(?:u\.)?[\w-]{120,}"),
    ("contentful-token", r"CFPAT-[\w-]{40,}"),
    ("typeform-token", r"tfp_\w{50,}"),
    ("frameio-token", r"fio-u-[\w-]{60,}"),
    ("apify-token", r"apify_api_[[:alnum:]]{30,}"),
    ("adobe-secret", r"p8e-[\w-]{32}\b"),
    ("mapbox-token", r"sk\.eyJ[\w-]{20,}\.[\w-]{20,}"),
    ("launchdarkly-key", r"(?:api|sdk)-[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f-]{21}\b"),
    # Standards
    ("jwt", r"(?:eyJ|eyAi|ewo)[\w-]{8,}={0,2}\.[\w-]*={0,2}(?:\.[\w-]{8,}){1,3}"),
    ("jwt", r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}"),
    ("paseto", r"v[1-4]\.(?:local|public)\.[\w-]{40,}"),
)

# For the rows that do not begin with fixed text.
_CUES = {
    "azure-devops-token": "JQQJ99",
    "azure-client-secret": "(?:7|8)Q~",
    "terraform-token": r"\.atlasv1\.",
    "discord-token": r"\.[C-HX-Z][\w-]{5}\.",
    "telegram-token": ":AA",
    "mailchimp-key": r"-us\d",
}

_LOOK_BACK = 100
# A token does not begin inside a word, or deep inside a blob where its prefix is a coincidence.
_INSIDE = re.compile(rf"(?<!%[0-9A-F])(?:[A-Za-z0-9]|(?<=[\w+-]{{{_LOOK_BACK}}})[-_+/])", re.ASCII)
_ESCAPE = re.compile(r"\\(?:[bfnrt]|u[0-9a-fA-F]{4})")
_JUMBLED = re.compile(r"[a-z]\d+[a-z]|[A-Z]{12}|\d[A-Z]{2}")


def _read(kind: str, group: int, text: str, matches: Iterator[Match]) -> Iterator[Secret]:
    for match in matches:
        start, end = match.span(group)
        if not group and start:
            slash = text.rfind("\\", max(0, start - 6), start)
            escape = _ESCAPE.match(text, slash) if slash >= 0 else None
            if escape and escape.end() >= start:
                start = escape.end()  # an open-ended first part may have taken its letters
            elif _INSIDE.match(text, start - 1):
                continue
        token = text[start:end]
        if not is_blanked(token) and (_JUMBLED.search(token) or not is_wordy(token)):
            yield Secret(start, end, kind)


def _recognizer(kind: str, pattern: str) -> Recognizer:
    secret_group = 1 if re.search(r"\((?!\?)", pattern) else 0
    return Recognizer(pattern, partial(_read, kind, secret_group), _CUES.get(kind, ""))


RECOGNIZERS = tuple(_recognizer(kind, pattern) for kind, pattern in FORMATS)
