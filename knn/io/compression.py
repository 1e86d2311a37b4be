"""Decompression of gzipped text."""

import gzip
import io
import zlib

from knn.errors import InputError
from knn.io.limits import Limits

GZIP_SIGNATURE = b"\x1f\x8b"
MAX_DECOMPRESSED_BYTES = 1_000_000_000
TAR_SIGNATURE, TAR_SIGNATURE_OFFSET = b"ustar", 257


def decompress_gzip(content: bytes, limits: Limits | None) -> bytes:
    """Return the decompressed `content`, whose size is checked before any of it is kept."""
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
            byte_count = file.seek(MAX_DECOMPRESSED_BYTES + 1)
            if byte_count > MAX_DECOMPRESSED_BYTES:
                raise InputError(
                    f"This file unpacks to more than {MAX_DECOMPRESSED_BYTES / 1e9:g} GB. "
                    "Unpack it, and give the text file to the knn command line."
                )
            if limits:
                limits.check_byte_count(byte_count, "This file unpacks to")
            file.seek(0)
            content = file.read(byte_count)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"This gzip file is damaged ({error}). Download it again.") from error
    if content.startswith(TAR_SIGNATURE, TAR_SIGNATURE_OFFSET):
        raise InputError("This is a tar archive. Unpack it, and open the table in it.")
    return content
