"""Certificates from a CA that is made in this guest, and can vouch only for the hosts that are served in it."""

from __future__ import annotations

import hashlib
import os
import re
import ssl
import subprocess
import threading
from pathlib import Path

from .hosts import is_address
from .system import write_public

NAME = "bootcheck throwaway ca"
CERTIFICATES = "/etc/ssl/certs"
# Each family's bundle, with the folder from which it is rebuilt.
STORES = {
    "/etc/pki/tls/certs/ca-bundle.crt": "/etc/pki/ca-trust/source/anchors",
    f"{CERTIFICATES}/ca-certificates.crt": "/usr/local/share/ca-certificates",
}

NEW_KEY = "req -config profiles -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
PROFILES = """
[req]
distinguished_name = name
[name]
[ca]
basicConstraints = critical, CA:true, pathlen:0
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash
nameConstraints = critical, {names}
[server]
basicConstraints = critical, CA:false
keyUsage = critical, digitalSignature
extendedKeyUsage = serverAuth
authorityKeyIdentifier = keyid
subjectAltName = {names}
"""


def subject_hash(name: str) -> str:
    """The file name under which OpenSSL looks for a CA with this lower-case common name."""

    def tagged(tag: int, content: bytes) -> bytes:
        return bytes([tag, len(content)]) + content

    subject = tagged(0x31, tagged(0x30, tagged(0x06, b"\x55\x04\x03") + tagged(0x0C, name.encode())))
    return hashlib.sha1(subject).digest()[3::-1].hex()


def trust(certificate: str, bundle_link: str) -> None:
    # What update-ca-certificates would leave, in a hundredth of its time. A later run of it keeps the CA.
    bundle = next((path for path in STORES if os.path.exists(path)), None)
    if bundle is None:
        raise OSError("the guest has no bundle of trusted certificates")
    trusted = f"{STORES[bundle]}/bootcheck-stand-in.crt"
    write_public(trusted, certificate)
    with open(bundle, "a") as file:
        file.write(certificate)
    for link, target in ((f"{CERTIFICATES}/{subject_hash(NAME)}.0", trusted), (bundle_link, bundle)):
        if not os.path.lexists(link):
            os.symlink(target, link)


class Authority:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.contexts: dict[str, ssl.SSLContext] = {}
        self.lock = threading.Lock()

    def openssl(self, words: str, *more: str) -> str:
        done = subprocess.run(["openssl", *words.split(), *more], cwd=self.folder, text=True, capture_output=True)
        if done.returncode:
            raise OSError(f"openssl failed: {done.stderr}")
        return done.stdout

    def establish(self, domains: list[str], bundle_link: str, public_copy: str) -> None:
        """Makes the CA and has the guest trust it, unless an earlier boot did. A domain may be an address."""
        if (self.folder / "ca.crt").exists():
            return
        permitted = [f"IP:{each}/255.255.255.255" if is_address(each) else f"DNS:{each}" for each in domains]
        (self.folder / "profiles").write_text(PROFILES.format(names=", ".join(f"permitted;{it}" for it in permitted)))
        certificate = self.openssl(f"{NEW_KEY} -x509 -extensions ca -days 365 -keyout ca.key -subj", f"/CN={NAME}")
        trust(certificate, bundle_link)
        write_public(public_copy, certificate)
        (self.folder / "ca.crt").write_text(certificate)

    def context_for(self, host: str) -> ssl.SSLContext:
        """Signed when a client first asks for the host, so that a boot which never does pays nothing."""
        if not re.fullmatch(r"[\w.-]+", host):
            raise OSError(f"not a host name: {host!r}")
        with self.lock:
            if host not in self.contexts:
                name = f"{'IP' if is_address(host) else 'DNS'}:{host}"
                (self.folder / "profiles").write_text(PROFILES.format(names=name))
                self.openssl(f"{NEW_KEY} -keyout key -out request -subj /O=bootcheck")
                sign = "x509 -req -in request -CA ca.crt -CAkey ca.key -CAcreateserial -days 365"
                self.openssl(f"{sign} -extfile profiles -extensions server -out certificate")
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(self.folder / "certificate", self.folder / "key")
                self.contexts[host] = context
            return self.contexts[host]
