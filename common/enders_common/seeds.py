"""Derives deterministic seeds and ids by hashing a sequence of values."""

from hashlib import blake2b


def _compute_digest(parts: tuple[object, ...], size: int) -> bytes:
    return blake2b("\0".join(map(str, parts)).encode(), digest_size=size).digest()


def derive_seed(*parts: object) -> int:
    return int.from_bytes(_compute_digest(parts, 8))


def derive_id(*parts: object) -> str:
    return _compute_digest(parts, 10).hex()
