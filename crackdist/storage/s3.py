"""S3 requests, with errors that name the cause. Endpoint and credentials are the usual AWS_* settings.

Keys go to the service untouched: the path methods of s3fs read `*`, `[` and `?versionId=` as patterns.
"""

import contextlib
import mimetypes
import os
import random
import time
from collections.abc import Iterator
from typing import Any

from crackdist.errors import AccessError, InputError, StorageError

_CREDENTIALS_ADVICE = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, AWS_PROFILE or the machine's role."
_ENDPOINT_ADVICE = "For a store other than AWS, set AWS_ENDPOINT_URL."
_READ_ATTEMPTS = 4
_COLLISION_PAUSES_S = (0.05, 0.1, 0.2, 0.4, 0.8)  # at most; together well within a lease


class WriteConflict(StorageError):
    """Someone else wrote the object first."""


class _Collision(StorageError):
    """A 409: another request touched the key meanwhile. It says nothing of who won."""


def filesystem() -> Any:
    try:
        import s3fs
    except ImportError as error:
        raise InputError("s3:// paths need s3fs: pip install s3fs") from error
    # botocore retries throttling, 5xx answers and refused connections; s3fs adds broken ones.
    retries = {"mode": "standard", "max_attempts": 4}
    return s3fs.S3FileSystem(use_listings_cache=False, config_kwargs={"retries": retries})


def endpoint_variables() -> dict[str, str]:
    """Where S3 is, to pass on to workers. Credentials are left out: each machine has its own."""
    names = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION")
    return {name: os.environ[name] for name in names if name in os.environ}


def head(uri: str) -> tuple[int, str] | None:
    """Size and ETag."""
    if not _address(uri)["Key"]:
        return None
    try:
        answer = _call("head_object", uri, **_address(uri))
    except FileNotFoundError:
        return None
    return answer["ContentLength"], answer["ETag"].strip('"')


def read(uri: str) -> bytes:
    return read_with_etag(uri)[0]


def read_with_etag(uri: str, **options: str) -> tuple[bytes, str]:
    from aiohttp import ClientError
    from botocore.exceptions import BotoCoreError
    from fsspec.asyn import sync

    for _ in range(_READ_ATTEMPTS):
        answer = _call("get_object", uri, **_address(uri), **options)
        with contextlib.suppress(ClientError, BotoCoreError, TimeoutError):
            return sync(filesystem().loop, _read_and_close, answer["Body"]), answer["ETag"].strip('"')
    raise StorageError(f"Cannot read {uri}: the connection broke {_READ_ATTEMPTS} times.")


def write(uri: str, data: bytes, **conditions: str) -> str:
    """Returns the new ETag."""
    # Browsers show a report from a bucket only if its files say what they are.
    content_type = mimetypes.guess_type(uri)[0] or "application/octet-stream"
    answer = _call("put_object", uri, Body=data, ContentType=content_type, **_address(uri), **conditions)
    return str(answer["ETag"].strip('"'))


def write_if_unchanged(uri: str, data: bytes, etag: str | None) -> str:
    """Write only over that ETag, or, for None, only where there is no object. Raises WriteConflict."""
    condition = {"IfMatch": f'"{etag}"'} if etag else {"IfNoneMatch": "*"}
    try:
        # The condition stays as it is: if another writer has won, S3 answers the next try with a 412.
        for pause_s in _COLLISION_PAUSES_S:
            with contextlib.suppress(_Collision):
                return write(uri, data, **condition)
            time.sleep(random.uniform(pause_s / 2, pause_s))
        return write(uri, data, **condition)
    except (WriteConflict, FileNotFoundError) as error:
        # A request that is retried after its answer was lost conflicts with itself.
        with contextlib.suppress(FileNotFoundError):
            stored, new_etag = read_with_etag(uri)
            if stored == data:
                return new_etag
        raise WriteConflict(f"{uri} was changed by another run.") from error


def remove(uri: str) -> None:
    _call("delete_object", uri, **_address(uri))


def list_objects(uri: str, page_size: int = 1000) -> Iterator[tuple[str, int, str]]:
    """Relative key, size and ETag of each object below a folder."""
    address = _address(uri)
    prefix = address["Key"] and address["Key"] + "/"
    request = {"Bucket": address["Bucket"], "Prefix": prefix, "MaxKeys": page_size}
    while True:
        page = _call("list_objects_v2", uri, **request)
        for found in page.get("Contents", []):
            yield found["Key"].removeprefix(prefix), found["Size"], found["ETag"].strip('"')
        if not page["IsTruncated"]:
            return
        request["ContinuationToken"] = page["NextContinuationToken"]


async def _read_and_close(body: Any) -> bytes:
    with contextlib.closing(body):
        return await body.read()


def _address(uri: str) -> dict[str, str]:
    bucket, _, key = uri.removeprefix("s3://").partition("/")
    return {"Bucket": bucket, "Key": key}


def _call(method: str, uri: str, **request: Any) -> Any:
    client = filesystem()
    try:
        return client.call_s3(method, **request)
    except Exception as error:
        raise _explain(error, uri) from error


def _explain(error: Exception, uri: str) -> OSError:
    from botocore import exceptions

    # s3fs turns the service's answer into an OSError, and keeps the original as its cause.
    code = (getattr(error.__cause__, "response", None) or {}).get("Error", {}).get("Code")
    bucket = _address(uri)["Bucket"]
    if code in ("NoSuchBucket", "InvalidBucketName") or isinstance(error, exceptions.ParamValidationError):
        return AccessError(f"There is no bucket {bucket!r}, for {uri}. Check its name. {_ENDPOINT_ADVICE}")
    if code == "PreconditionFailed":
        return WriteConflict(uri)
    if code == "ConditionalRequestConflict":
        return _Collision(f"Other requests keep colliding with the write to {uri}. Run the command again.")
    if isinstance(error, FileNotFoundError):
        return FileNotFoundError(f"No such object: {uri}")
    no_credentials = exceptions.NoCredentialsError, exceptions.PartialCredentialsError
    if isinstance(error, (*no_credentials, exceptions.ProfileNotFound)):
        return AccessError(f"No S3 credentials for {uri} ({error}). {_CREDENTIALS_ADVICE}")
    if isinstance(error, PermissionError):
        return AccessError(f"S3 refused access to {uri} ({code}: {error}). {_CREDENTIALS_ADVICE}")
    if isinstance(error, exceptions.ConnectionError):
        return StorageError(f"Cannot reach S3 for {uri} ({error}). Check the network. {_ENDPOINT_ADVICE}")
    return StorageError(f"S3 failed for {uri}: {error}")
