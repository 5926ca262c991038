import socket
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from evaluation.adapters.api.guard import AddressGuard, ForbiddenAddressError
from evaluation.adapters.api.transport import SDK_URL, Transport
from evaluation.errors import TransientError
from tests.support.fake_api import FakeApi

PUBLIC = "93.184.216.34"


@pytest.fixture(autouse=True)
def dialled(monkeypatch):
    """Notes each address that is asked for, and connects to loopback whatever it is."""
    asked, connect = [], socket.create_connection

    def to_loopback(address, *arguments, **options):
        asked.append(address[0])
        return connect(("127.0.0.1", address[1]), *arguments, **options)

    monkeypatch.setattr(socket, "create_connection", to_loopback)
    return asked


def post(url, guard):
    transport = Transport(url, {}, key=None, guard=guard)
    try:
        return transport.send(lambda: transport.http_client.post(f"{SDK_URL}/chat/completions", json={}), 2).json()
    finally:
        transport.close()


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 10.1.2.3 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 224.0.0.1 0.0.0.0 240.0.0.1 192.0.0.9 :: ::1
    fe80::1 fe80::1%lo fec0::1 fd00::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 2002:7f00:1:: 64:ff9b::a00:1 64:ff9b:1::1
    2001:0:5db8:d822::80ff:fffe 2130706433 0177.0.0.1 0x7f.1 127.1 nonsense""".split(),
)
def test_one_address_that_is_not_public_forbids_the_host(address):
    with pytest.raises(ForbiddenAddressError, match="not public"):
        AddressGuard(resolve=lambda _: [PUBLIC, address]).checked_addresses("api.test", 443)


def test_public_addresses_pass_in_either_family():
    addresses = [PUBLIC, "2606:2800:220:1::1", "64:ff9b::5db8:d822"]
    assert AddressGuard(resolve=lambda _: addresses).checked_addresses("api.test", 443) == addresses


@pytest.mark.parametrize(
    "url",
    [
        *"""api.test/v1 ftp://api.test http://api.test https:// https://u:secret@api.test https://:secret@api.test
        https://api.test/?secret https://api.test/#secret https://api.test:0 https://api.test:99999 https://[::1
        https://LOCALHOST./v1 https://a.localhost https://[::1] https://0x7f.1 https://2130706433 https://0177.0.0.1
        https://127.0.0.1. https://%31.test https://a..test http://box:81""".split(),
        "",
        "https://api.test/\0",
        "https://api.test/" + "v" * 300,
    ],
)
def test_a_bad_url_is_refused_without_a_look_up(url):
    with pytest.raises(ForbiddenAddressError) as refusal:
        AddressGuard(["box:80"], resolve=pytest.fail).check_url(url)
    assert "secret" not in str(refusal.value)


def test_a_private_answer_is_final_and_nothing_is_dialled(api, dialled):
    looked_up = []
    guard = AddressGuard(["api.test:1"], resolve=lambda host: looked_up.append(host) or ["127.0.0.1"])
    with pytest.raises(ForbiddenAddressError):
        post(api.url.replace("127.0.0.1", "api.test"), guard)
    assert (looked_up, dialled) == (["api.test"], [])


def test_the_checked_address_is_dialled_and_a_changed_answer_is_checked_again(api, dialled):
    answers = [["127.0.0.1"], [PUBLIC]]
    url, guard = api.url.replace("127.0.0.1", "api.test"), AddressGuard(resolve=lambda _: answers.pop())
    post(url, guard)
    assert api.requests[0].headers["Host"] == url.removeprefix("http://")
    with pytest.raises(ForbiddenAddressError):
        post(url, guard)
    assert dialled == [PUBLIC]


def test_an_allowed_host_is_reached_directly_whatever_the_proxy_settings(api, monkeypatch):
    url = api.url.replace("127.0.0.1", "box")
    guard = AddressGuard([url.removeprefix("http://").upper()], resolve=lambda _: ["127.0.0.1"])
    with FakeApi() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        guard.check_url(url)
        assert post(url, guard)["choices"]
    assert not proxy.requests


def test_a_name_without_an_address_is_an_outage(api):
    with pytest.raises(TransientError, match="has no address"):
        post("https://api.test", AddressGuard(resolve=lambda _: []))


def test_the_certificate_is_checked_against_the_name(api, tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=api.test")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("api.test")]), False).sign(
        key, hashes.SHA256()
    )
    pem, file = serialization.Encoding.PEM, tmp_path / "api.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(signed.public_bytes(pem) + private)
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    port, guard = api.use_tls(context), AddressGuard(resolve=lambda _: [PUBLIC])
    assert post(f"https://api.test:{port}", guard)["choices"]
    with pytest.raises(TransientError, match="CERTIFICATE_VERIFY_FAILED"):
        post(f"https://other.test:{port}", guard)
