"""Encrypt a submitter's API key with the site's secret, so that the database alone cannot give it away."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from evaluation.errors import TransientError

OTHER_SECRET = "It lacks the SEXTANT_SECRET_KEY that this submission's key is encrypted with."


def secret_id() -> str:
    """A name for the secret, by which a worker knows without trying whether it can read a key."""
    return salted_hmac("sextant.keys.id", "", algorithm="sha256").hexdigest()[:16]


def encrypt(key: str) -> str:
    return f"{secret_id()}:{_cipher().encrypt(key.encode()).decode()}" if key else ""


def decrypt(encrypted_key: str) -> str:
    try:
        return _cipher().decrypt(encrypted_key.partition(":")[2]).decode() if encrypted_key else ""
    except InvalidToken:
        raise TransientError(f"A worker could not read the key. {OTHER_SECRET}") from None


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("sextant.keys.cipher", "", algorithm="sha256").digest()))
