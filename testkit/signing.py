"""Keys, and two signers that share no code with our verifier: OpenDKIM and dkimpy."""

import re
import subprocess
from base64 import b64encode
from functools import cache

import dkim
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from testkit import needs


@cache
def private_key(kind):
    if kind == "ed25519":
        return ed25519.Ed25519PrivateKey.generate()
    return rsa.generate_private_key(65537, 1024)


def pem(kind):
    form = PrivateFormat.PKCS8 if kind == "ed25519" else PrivateFormat.TraditionalOpenSSL
    return private_key(kind).private_bytes(Encoding.PEM, form, NoEncryption())


def key_record(kind="rsa", public=None):
    public = public or private_key(kind).public_key()
    if kind == "ed25519":
        data = public.public_bytes_raw()
    else:
        data = public.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return f"v=DKIM1; k={kind}; p={b64encode(data).decode()}"


def publish_keys(server, *domains):
    """Each key's selector is its kind."""
    for domain in domains:
        for kind in ("rsa", "ed25519"):
            server.add(f"{kind}._domainkey.{domain}", "TXT", key_record(kind))


def opendkim_command(folder, settings):
    """Keys come from a file, so it makes no DNS lookup."""
    keys = (f"{kind}._domainkey.example.org {key_record(kind)}\n" for kind in ("rsa", "ed25519"))
    (folder / "keys").write_text("".join(keys))
    (folder / "opendkim.conf").write_text(f"{settings}TestPublicKeys {folder}/keys\n")
    return [needs.program("opendkim"), "-x", folder / "opendkim.conf"]


def _opendkim(folder, raw, settings):
    (folder / "message").write_bytes(raw)
    command = [*opendkim_command(folder, settings), "-t", "message", "-vv"]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return done.stdout + done.stderr


def opendkim_accepts(folder, raw):
    return b" dkim=pass " in b" ".join(_opendkim(folder, raw, "Mode v\n").split())


def opendkim_sign(folder, raw, kind, forms):
    """Signs for example.org."""
    (folder / "key.pem").write_bytes(pem(kind))
    output = _opendkim(
        folder,
        raw,
        f"Mode s\nDomain example.org\nSelector {kind}\nKeyFile {folder}/key.pem\n"
        f"SignatureAlgorithm {kind}-sha256\nCanonicalization {forms}\nRequireSafeKeys no\n"
        "OversignHeaders From\n",
    )
    value = re.search(rb"hname='DKIM-Signature' hvalue='([^']*)'", output)[1]
    if kind == "ed25519":
        # OpenDKIM 2.11 folds before b= only after signing, and then rejects the field itself.
        value = value.replace(b";\n\tb=", b"; b=")
    return b"DKIM-Signature: " + value.replace(b"\n", b"\r\n") + b"\r\n" + raw


def sign(raw, domain="example.org", **options):
    return dkim.sign(raw, b"rsa", domain.encode(), pem("rsa"), **options) + raw


def seal(raw, domain, results):
    """Adds an ARC set that repeats `results`, as the sealer's own Authentication-Results."""
    name = domain.encode()
    report = b"Authentication-Results: %s; %s\r\n" % (name, results.encode())
    fields = dkim.arc_sign(report + raw, b"rsa", name, pem("rsa"), name)
    assert len(fields) == 3
    return b"".join(fields) + raw
