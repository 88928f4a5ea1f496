"""Decisions only: no test here looks a name up or opens a connection."""

import pytest

from ctxsieve.errors import ConfigError, InputError
from ctxsieve.fetch.addresses import Allowed, Reach, sendable, typed_by_user, web_url

PUBLIC = "93.184.215.14"
NOT_PUBLIC = """
    127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200
    168.63.129.16 192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fec0::1
    fd00:ec2::254 ff02::1 ::ffff:10.0.0.1 ::127.0.0.1 64:ff9b::a9fe:a9fe 2002:7f00:1::
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_one_private_answer_refuses_a_host(address):
    assert "local or private" in Reach().refusal("shop.example", 443, [PUBLIC, address])


@pytest.mark.parametrize("address", [PUBLIC, "2606:4700::1111", f"::ffff:{PUBLIC}"])
def test_a_public_address_passes_unless_offline(address):
    assert Reach().refusal("shop.example", 443, [address]) is None
    assert "CTXSIEVE_OFFLINE" in Reach(offline=True).refusal("shop.example", 443, [address])


@pytest.mark.parametrize(
    ("entry", "host", "port", "address", "allowed"),
    [
        ("localhost", "127.0.0.1", 80, "127.0.0.1", True),
        ("localhost:3000", "localhost", 3000, "::1", True),
        ("localhost:3000", "localhost", 3001, "::1", False),
        ("[::1]:80", "::1", 80, "::1", True),
        ("10.0.0.0/8", "wiki.example", 443, "10.2.3.4", True),
        ("10.0.0.0/8", "wiki.example", 443, "169.254.169.254", False),
        ("Wiki.example", "wiki.example.", 443, "10.2.3.4", True),
        ("*.corp.example", "wiki.corp.example", 443, "10.2.3.4", True),
        ("*.corp.example", "notcorp.example", 443, "10.2.3.4", False),
    ],
)
def test_the_user_allows_hosts_and_networks(entry, host, port, address, allowed):
    assert (Reach([Allowed.parse(entry)]).refusal(host, port, [address]) is None) is allowed


def test_a_malformed_entry_is_an_error():
    with pytest.raises(ConfigError, match="takes hosts"):
        Allowed.parse("http://localhost/")


def test_a_typed_url_opens_its_own_host_only():
    public = Reach([typed_by_user(web_url("https://shop.example/"))])
    assert public.refusal("localhost", 80, ["127.0.0.1"])
    local = Reach([typed_by_user(web_url("http://localhost:3000/"))])
    assert not local.refusal("127.0.0.1", 8000, ["127.0.0.1"])
    assert local.refusal("router.example", 80, ["192.168.0.1"])


@pytest.mark.parametrize(
    "url",
    ["file:///etc/hosts", "ftp://a.example", "data:text/html,x", "http://", "http://a:b/", ""],
)
def test_only_web_urls_are_taken(url):
    with pytest.raises(InputError, match="only http and https"):
        sendable(url, lambda text: ())


def test_the_scheme_may_be_left_out():
    assert str(sendable("shop.example/a", lambda text: ())) == "https://shop.example/a"
    assert str(sendable("localhost:3000", lambda text: ())) == "http://localhost:3000"
