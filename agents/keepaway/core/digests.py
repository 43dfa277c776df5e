"""Short names for contents."""

import hashlib
import json


def digest(*parts: object) -> str:
    """Of bytes, and of whatever JSON can hold."""
    chunks = (
        part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
        for part in parts
    )
    return hashlib.sha256(b"".join(chunks)).hexdigest()[:16]
