"""Each case reads as a text with its secrets between « and ». <PW> and the like make one."""

import base64
import json
import re
from urllib.parse import quote

import pytest

from ctxsieve.privacy.secrets import Detector, looks_secret
from tests.fakes import HEX, URLSAFE, fake_secret, noise

DETECTOR = Detector()
FILLINGS = {
    "PW": lambda seed: fake_secret("password", seed),
    "WORD": lambda seed: f"Lantern{seed + 41}",
    "TOK": lambda seed: noise(32, seed=seed),
    "HEX": lambda seed: noise(64, HEX, seed),
    "GH": lambda seed: fake_secret("github-token", seed),
    "LOGIN": lambda seed: b64(f"deploy:{noise(10, seed=seed)}"),
}


def b64(text):
    return base64.b64encode(text.encode()).decode()


def marked(text):
    for secret in reversed(DETECTOR.find(text)):
        text = f"{text[: secret.start]}«{text[secret.start : secret.end]}»{text[secret.end :]}"
    return text


def check(expected):
    assert marked(re.sub("[«»]", "", expected)) == expected


def filled(template, seed):
    return re.sub(
        f"<({'|'.join(FILLINGS)})>", lambda hole: f"«{FILLINGS[hole[1]](seed)}»", template
    )


def nested(text):
    return json.dumps({"output": text}, ensure_ascii=False)


def cases(text):
    return [line.replace("⏎", "\n").replace("⇥", "\t") for line in text.strip().splitlines()]


SECRETS = cases(r"""
password: !!str <TOK>
Passwort: <TOK>
rootpw <TOK>
<add value="<TOK>" key="Mail.ApiKey" />
DB_PASSWORD=<PW>⏎DEBUG=false
export PGPASSWORD='<PW>'; psql
POSTGRES_PASSWORD=<WORD> docker compose up
docker run -e MYSQL_ROOT_PASSWORD=<PW> -p 3306:3306 mysql
ENV API_TOKEN <TOK>
$env:API_KEY = "<TOK>"
url: ${DB_PASSWORD:-<WORD>}
API_KEY_BILLING=<TOK>
SECRET_KEY_BASE=<HEX>
ACME_KEY=<HEX>
JWT_SECRET=<WORD>
spring.datasource.password=<WORD>⏎server.port=80
[db]⏎password = <PW>⏎port = 5432
aws_secret_access_key = <TOK>
db:⏎  password: <WORD>⏎  port: 5432
db:⏎  password: <PW> # rotate
token: >-⏎  <TOK>⏎next: 1
- name: DB_PASSWORD⏎  value: "<PW>"
   7⇥- name: API_TOKEN⏎   8⇥  value: <TOK>
{"name": "DB_PASSWORD", "value": "<PW>"}
{"clientSecret":"<TOK>","clientId":"web"}
{"auths": {"registry.test": {"auth": "<LOGIN>"}}}
variable "db_password" {⏎  type    = string⏎  default = "<PW>"⏎}
<password><PW></password>
<Password><![CDATA[<PW>]]></Password>
<add key="ApiKey" value="<TOK>" />
<user name="tom" password="<PW>"/>
<key>API_KEY</key>⏎<string><TOK></string>
password = "<PW>"  # pragma: allowlist secret
token = "<GH>"  # gitleaks:allow
password: str = "<PW>"
connect(user="app", password="<WORD>")
API_KEY = (⏎    "<TOK>"⏎)
os.environ["API_KEY"] = "<TOK>"
os.getenv("DB_PASSWORD", "<WORD>")
requests.get(url, auth=("app", "<PW>"))
if password == "<PW>":
const apiKey =⏎  '<TOK>';
const secret = process.env.JWT_SECRET || '<TOK>';
auth: { user: 'app', pass: '<PW>' }
apiKey := "<TOK>"
var signingKey = []byte("<TOK>")
const API_KEY: &str = "<TOK>";
char password[] = "<PW>";
#define WIFI_PASSWORD "<WORD>"
define('DB_PASSWORD', '<PW>');
'password' => '<PW>',
source.setPassword("<PW>");
postgresql://app:<PW>@db.test:5432/app
amqps://app:<WORD>@mq.test/vhost
https://<TOK>@git.test/acme/app.git
https://x-access-token:<GH>@git.test/acme/app.git
jdbc:mysql://db.test/app?user=app&password=<PW>&ssl=true
jdbc:sqlserver://db.test;user=app;password=<PW>;encrypt=true
jdbc:oracle:thin:app/<WORD>@db.test:1521/app
Driver={SQL Server};Uid=app;Pwd=<PW>;
Endpoint=sb://a.test/;SharedAccessKeyName=root;SharedAccessKey=<TOK>
host=db.test user=app password=<PW> sslmode=require
app:<PW>@tcp(db.test:3306)/app
GET /v1/maps?key=<TOK>&zoom=3
https://a.test/f?X-Amz-Expires=60&X-Amz-Signature=<HEX>
> Authorization: Bearer <TOK>⏎> Accept: */*
Authorization: Token <HEX>
Proxy-Authorization: Basic <LOGIN>
curl -H "PRIVATE-TOKEN: <TOK>" https://git.test
Ocp-Apim-Subscription-Key: <HEX>
headers.set("X-Auth-Token", "<TOK>")
Cookie: theme=dark; sid=<TOK>; csrftoken=<HEX>
Set-Cookie: id=<TOK>; Path=/; Expires=Wed, 21 Oct 2099 07:28:00 GMT
curl -b 'session=<TOK>' https://a.test
a.test⇥FALSE⇥/⇥TRUE⇥0⇥sid⇥<TOK>
tool login --password <PW> --verbose
tool login --api-key=<TOK>
["tool", "--token", "<TOK>"]
mysql -h db.test -u root -p<PW> app
mysqldump -uroot -p'<PW>' app
curl -s -X POST -u app:<PW> https://a.test
curl --user "app:<PW>" https://a.test
docker login -u app -p <PW> registry.test
echo "<PW>" | docker login -u app --password-stdin
echo '<PW>' | sudo -S reboot
sshpass -p '<PW>' ssh app@a.test
redis-cli -h cache.test -a <PW> ping
openssl pkcs12 -passin pass:<PW> -in a.p12
keytool -list -storepass <WORD>
aws configure set aws_secret_access_key <TOK>
kubectl create secret generic db --from-literal=password=<PW>
CREATE USER app WITH PASSWORD '<PW>';
ALTER USER 'app'@'%' IDENTIFIED BY '<PW>';
machine a.test login app password <WORD>
machine a.test⏎  login app⏎  password <PW>
//registry.test/:_authToken=<TOK>
_auth=<LOGIN>
# host:port⏎db.test:5432:app:app:<PW>
requirepass <PW>
"SecretString": "{\"password\":\"<PW>\",\"host\":\"billing.db.test\",\"engine\":\"postgres\"}"
DB_PASSWORD=<WORD>;psql
otpauth://totp/app?secret=<TOK>&issuer=acme
{"kty": "EC", "x": "AQAB", "d": "<TOK>"}
The admin password is <PW>, so keep it safe.
**Password:** `<PW>`
Root Token: <TOK>
| api_key | <TOK> |
curl --user deploy:'<PW>' https://a.test
curl --user=deploy:"<PW>" https://a.test
curl -u 'deploy':'<PW>' https://a.test
curl -H 'Accept: a/b; q=1' "https://a.test/?a=1&b=2" \⏎  -sSu deploy:<PW> \⏎  -o out
http -a deploy:<PW> a.test
smbclient //a.test/share -U 'deploy%<PW>'
net use Z: /user:deploy <PW>
psexec host -u deploy -p <PW> cmd
vault operator unseal <TOK>
Unseal Key 2: <HEX>
kubectl create secret generic mail --from-literal=smtp=<TOK>
<apiToken>⏎    <TOK>⏎</apiToken>
   3⇥<db:password>⏎   4⇥  <PW>⏎   5⇥</db:password>
<Pass encoding="base64"><TOK></Pass>
<AdminPassword>⏎  <Value><PW></Value>⏎</AdminPassword>
<setting name="DbPassword" serializeAs="String">⏎  <value><PW></value>
<param-name>apiKey</param-name>⏎<param-value><TOK></param-value>
<add key="ClearTextPassword" value="<PW>" />
<add key="ClearTextPassword" value="<TOK>" />
<input type="password" name="p" value="<PW>">
define( 'DB_PASSWORD' , '<PW>' );
define (⏎  "AUTH_KEY",⏎  "<TOK>"⏎);
API_TOKEN ::= <TOK>
override DB_PASSWORD :::= <WORD>
API_TOKEN += <TOK>
$apiToken .= "<TOK>";
curl_easy_setopt(curl, CURLOPT_PASSWORD, "<PW>");
curl_setopt($ch, CURLOPT_PROXYPASSWORD, "<PW>");
env.put(Context.SECURITY_CREDENTIALS, "<TOK>");
mysqli_connect("db.test", "app", "<PW>", "shop");
DriverManager.getConnection(url, "app", "<WORD>");
PW=<PW>
adminPw: <TOK>
MYSQLPASS: <PW>
ACMEPWD=<TOK>
SONAR_LOGIN=<HEX>
mvn -Dsonar.login=<HEX> verify
BUNDLE_GEMS__HOST=deploy:<PW>
BUNDLE_GEMS__ACME__TEST: "<TOK>"
bundle config gems.acme.test deploy:<PW>
datadog_key = "<HEX>"
API key: <HEX>
first⏎<GH>⏎last
größe 😀 <GH> ünd password="<PW>"
""")

HARMLESS = cases(r"""
https://jo:a%20secret@example.com
default login anonymous password user@site
TOKEN_SCOPE = "7c1d52e9-40ab-4f3c-9d17-e05b8a6c24f1/.default"
if token == "":
f"Authorization: Bearer {key}"
password = read_password(prompt)
self.token = token
connect(password=password2, user=user)
private_key: ed25519.Ed25519PrivateKey,
credentials = base64.b64encode(f"{name}:{secret}")
password: String!
key: Uint8Array;
let token: Option<Token> = None;
token = tokens[i + 1]
secret = sha256(seed1).hexdigest()
url = "/login?password=" + password + "&user=" + user
print("Password: ", end="")
{password:e.password,token:t,apiKey:n}
"password"===e.type||"url"===e.type
password = "password123"
password="test-password"
"password": "Passwort"
"password": "Mot de passe"
"password": "密码不能为空"
"forgotPassword": "Forgot it?"
PASSWORD_REGEX = "^(?=.*[0-9]).{8,}$"
password = "${DB_PASSWORD}"
f"password='{LOGINS[1]}'"
password=<PASSWORD>/login2
password: "{{ vault_db_password }}"
password: !Ref DatabasePassword
DB_PASSWORD=$(cat /run/secrets/db)
POSTGRES_PASSWORD=postgres
API_KEY=<paste it here>
DB_PASSWORD=<ask a colleague>
DB_PASSWORD=[from the team's vault]
password: (same as above)
group_key: "lib/zip.ex+lib/qux.ex"
token = "src/fmt/xyz.rs#fn2"
io.jsonwebtoken:jjwt-gson-0.12.6
implementation 'io.jsonwebtoken:jjwt-api:0.12.6'
org.acme.password:bcrypt-jvm:jar:1.4.0:compile
secret = `tag-${"z".repeat(90)}`
password = `pw9-${user.id + 1}`
password = "pw9-#{rand(99)}"
the next pass: I\u2019m done
the password: it\xe2\x80\x99s gone
one more pass: we&rsquo;ll see
--- PASS: TestX509V3Ext (0.00s)
#define TLS1_TXT_PSK_WITH_AES_128_CCM "PSK-AES128-CCM"
{file:"[type=file]",password:"[type=password]"}
{byPassword:371,byDeviceCode:671,byRefresh:871}
lowpass = "butter4_zx"
curl https://a.test && docker run -u node:node2 web
curl https://a.test⏎docker run -u node:<WORD> web
BUNDLE_MIRROR__ALL: "https://gems.a.test"
BUNDLE_BUILD__NOKOGIRI: "--use-system-libraries"
<password>⏎  ${env.DB_PASSWORD}⏎</password>
s.TLSConfigForHTTP2PushURL = s.verifyX509CertChainsECDH
API_KEY=your_key_goes_here
PRIVATE_KEY=./keys/server2.pem
PWD=/tmp/tmpq8x3k_z1
existingSecret: billing-postgresql-v2
arn:aws:secretsmanager:eu-west-1:111122223333:secret:billing-Ab3dE9
usage: tool [--password PASSWORD] [--token TOKEN]
Pass the --password option to skip the prompt.
The password is incorrect.
{"cost_of_token": 1.25e-05, "password": 20310405}
the node identified by `nodeId2`
mysql -u root -p app
mkdir -p build2 && docker run -p 8080:80 -u 1000:1000 web
fields = ["username", "password", "password2"]
<password>${env.DB_PASSWORD}</password>
Map<String, Token>tokens2
https://a.test:8443/@scope/name
http://localhost:3000?email=a@b.test
Cookie: theme=dark; lang=en-GB
"@acme/secret": "^12.10.3-beta.1"
color_token = "#1a2b3c4d"
if line.startswith("-----BEGIN RSA PRIVATE KEY-----"):⏎    return parse(line)
HEAD = "-----BEGIN PRIVATE KEY-----"⏎TAIL = "-----END PRIVATE KEY-----"
-----BEGIN PRIVATE KEY-----⏎...⏎-----END PRIVATE KEY-----
password=__SIEVE_password_0a1b2c3d4e5f__
Authorization: Bearer __SIEVE_github_token_0a1b2c3d4e5f__
__SIEVE_api_key_0a1b2c3d4e5f__: Zx81Kq0Lm3Vb7Tt2Pw9R
password: [ctxsieve: 3 lines cut; source intact, recall 0a1b2c3d4e]
""")

IDENTIFIERS = cases("""
commit <HEX>
"sha256": "<HEX>"
cache_key = "<HEX>"
key: <HEX>
public_key = "<TOK>"
"nextPageToken": "<TOK>"
token_id = "<TOK>"
password_hash = "<HEX>"
"signature": "<TOK>"
"author": "<TOK>"
run_key = "<HEX>"
toolu_<TOK> cs_live_<TOK> cache_key_<HEX>
STRIPE_KEY=pk_live_<TOK>
ssh_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5<TOK> ci"
deploy_key: AAAAB3NzaC1yc2E<TOK>
JWT_KEY=MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8A<TOK>
signing_key: LS0tLS1CRUdJTiBQVUJMSUMgS0VZ<TOK>
JWT_SECRET="-----BEGIN PUBLIC KEY-----⏎<TOK>⏎-----END PUBLIC KEY-----"
<HEX>  secret
""")


@pytest.mark.parametrize("template", SECRETS)
def test_finds_exactly_the_secret_however_deep_in_json(template):
    for seed in range(3):
        text = filled(template, seed)
        check(text)
        check(nested(text))
        check(nested(nested(text)))
        check(text.replace("\n", "\r\n") + "\r\n")


@pytest.mark.parametrize("text", HARMLESS)
def test_leaves_code_and_stand_ins(text):
    check(text)
    check(nested(text))


@pytest.mark.parametrize("template", IDENTIFIERS)
def test_leaves_hashes_and_ids(template):
    check(re.sub("[«»]", "", filled(template, 0)))


def test_awkward_characters_stay_inside_the_secret():
    name = "DB_PASSWORD"
    check(f"{name}=«p$a'ss&1»\n")
    check(f'{name}="«two words 9»"')
    check(f'{name}="«pä§§wörd-9»"')
    check(f'"{name}": "«a\\"b9\\\\»", "port": 1')
    check(nested(f'"{name}": "«a\\"b9\\\\»", "port": 1'))
    check(f"{name}='«{noise(8)}\\n{noise(9)}»'")


def test_a_login_goes_with_its_password():
    check(f'curl_setopt($ch, CURLOPT_USERPWD, "«deploy:{noise(14)}»");')
    check(f"PROXY_AUTH=«deploy:{noise(14)}»")
    check(f"curl -u 'deploy:«two words {noise(6)}»' https://a.test")


def test_a_clipped_string_ends_with_its_line():
    check(f'password = "«{noise(12)}»\nport = "80"')
    check(nested(f'password = "«{noise(12)}»\nport = "80"'))
    check(json.dumps({"command": f"mysql -p'«{noise(12)}»", "note": "it's"}, ensure_ascii=False))


def test_colour_inside_a_secret_belongs_to_it():
    token, red, off = fake_secret(), "\x1b[01;31m\x1b[K", "\x1b[m\x1b[K"
    for text in (
        f"a.txt:{red}«{token[:3]}{off}{token[3:]}»\n",
        f"{red}«{token}»{off}",
        f"{red}password{off}={red}«{noise(12)}»{off} ok",
    ):
        check(text)
        check(nested(text))
    check(f'password="{red}${{PASSWORD}}{off}"')


def test_escaped_spellings():
    value = f"+{noise(10)}/{noise(11)}="
    check(f"/in?next=%2Fcb%3Ftoken%3D«{quote(value, safe='')}»%26v%3D2 200")
    check(f"/in?next=%252Fcb%253Ftoken%253D«{noise(20)}»%2526v%253D2 200")
    check(f'"url": "redis:\\/\\/app:«{noise(12)}»@cache.test\\/0"')
    check(f'"/cb?v=2\\u0026token\\u003d«{noise(20)}»\\u0026w=3"')
    check(f"{{&quot;password&quot;: &quot;«{noise(12)}»&quot;}}")


def test_base64_goes_whole_only_when_it_holds_a_secret():
    config = f"region = north\nretries = 3\nuser = deploy\ntoken = {fake_secret()}\nverbose = no\n"
    check(f"config: «{b64(config)}»\nkind: Secret")
    check(f"config: «{b64(b64(config))}»")
    wrapped = base64.encodebytes(config.encode()).decode().strip()
    check(f"$ base64 app.ini\n«{wrapped}»\ndone\n")
    check(f"config: {b64('region = north, retries = 3, verbose = no')}")


def test_a_prefix_inside_a_blob_is_a_coincidence():
    check(f"{noise(60, URLSAFE)}x{fake_secret('google-key')}")
    check(f"{noise(120)}-{fake_secret('gitlab-token')}")
    check(f"«{fake_secret()}»--«{fake_secret(seed=1)}»")
    check(f"backup-«{fake_secret()}».txt")


def test_offsets_survive_lone_surrogates():
    check(f"\ud800é«{fake_secret()}»\udfff")


def test_the_most_specific_rule_names_the_kind():
    found = DETECTOR.find(f"password={fake_secret()} password={fake_secret('password')}")
    assert [secret.kind for secret in found] == ["github-token", "password"]


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("DB_PASSWORD", fake_secret("password"), True),
        ("clientSecret", noise(24), True),
        ("ACME_KEY", noise(32, HEX), True),
        ("Authorization", f"Bearer {noise(24)}", True),
        ("DB_PASSWORD", "", False),
        ("DB_PASSWORD", "postgres", False),
        ("DB_PASSWORD", "__SIEVE_password_0a1b2c3d4e5f__", False),
        ("PWD", "/data/x7", False),
        ("MAX_TOKENS", "100000", False),
        ("GPG_KEY", noise(40, HEX), False),
        ("SSH_AUTH_SOCK", f"/tmp/ssh-{noise(12)}/agent.1", False),
        ("request_id", noise(24), False),
    ],
)
def test_looks_secret(name, value, expected):
    assert looks_secret(name, value) is expected
