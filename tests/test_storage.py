import errno
import http.server
import os
import threading
from pathlib import Path

import pytest

from crackdist.errors import AccessError, InputError, StorageError
from crackdist.storage import UNKNOWN_VERSION, Location, in_threads, s3


@pytest.fixture(params=["local", "s3"])
def folder(request, tmp_path):
    return (
        Location.parse(tmp_path if request.param == "local" else request.getfixturevalue("s3_bucket")) / "top"
    )


def listed(folder, **options):
    return [file.relative_path for file in folder.list_files(**options)]


def test_names_are_never_patterns(folder):
    names = sorted(["a[1].jpg", "a1.jpg", "*/b.jpg", "é ü/c+%20#.jpg", "d.jpg?versionId=1"])
    for name in names:
        (folder / name).write_bytes(name.encode())
    (folder.parent / "topmost/other.jpg").write_bytes(b"")
    assert listed(folder) == names
    assert [(folder / name).read_bytes().decode() for name in names] == names
    (folder / "a[1].jpg").remove()
    assert listed(folder) == [name for name in names if name != "a[1].jpg"]
    assert listed(folder, leave_out=lambda path: path != "*") == ["*/b.jpg", "a1.jpg", "d.jpg?versionId=1"]


def test_files_folders_and_nothing_are_told_apart(folder):
    assert not folder.exists() and listed(folder) == []
    with pytest.raises(FileNotFoundError):
        (folder / "a").read_bytes()
    (folder / "a").write_bytes(b"one")
    before = (folder / "a").file_info()
    assert folder.exists() and folder.file_info() is None
    assert folder.list_files() == [before] and before.size_bytes == 3


def test_a_change_shows_even_with_the_old_size_and_time(tmp_path):
    file = Location.parse(tmp_path / "a")
    file.write_bytes(b"one")
    before, status = file.file_info(), os.stat(file.uri)
    while os.stat(file.uri).st_ctime_ns == status.st_ctime_ns:  # the file system's clock ticks coarsely
        Path(file.uri).write_bytes(b"two")
        os.utime(file.uri, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert file.file_info().version != before.version


def test_paths_as_people_give_them():
    assert (
        Location.parse("s3://bucket/a/") == Location.parse(Path("s3://bucket/a")) == Location("s3://bucket/a")
    )
    assert Location("/a/bc").path_below(Location("/a/b")) is None
    assert Location("/a/b/c").path_below(Location("/a")) == "b/c"
    for wrong in ("gs://bucket/a", ""):
        with pytest.raises(InputError, match="neither"):
            Location.parse(wrong)


def test_links_are_followed_but_not_in_circles(tmp_path):
    Location.parse(tmp_path / "elsewhere/a.jpg").write_bytes(b"a")
    top = tmp_path / "top"
    top.mkdir()
    for name, target in {
        "linked": tmp_path / "elsewhere",
        "self": top,
        "up": tmp_path,
        "broken.jpg": "x",
    }.items():
        (top / name).symlink_to(target)
    os.mkfifo(top / "pipe.jpg")
    files = Location.parse(top).list_files()
    assert [file.relative_path for file in files] == ["broken.jpg", "linked/a.jpg"]
    assert files[0].version == UNKNOWN_VERSION


def test_an_unreadable_folder_is_never_passed_over(tmp_path, monkeypatch):
    folder = Location.parse(tmp_path)
    for name in ("locked/a", "open/b"):
        (folder / name).write_bytes(b"")

    def scandir(path, real=os.scandir):  # permissions do not stop root
        if path.endswith("locked"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(AccessError, match=r"locked.*Permission denied"):
        folder.list_files()
    unreadable = {}
    assert listed(folder, on_unreadable=unreadable.__setitem__) == ["open/b"]
    assert list(unreadable) == ["locked"]


def test_listings_come_in_pages(s3_bucket):
    names = [f"{number}" for number in range(7)]
    in_threads(lambda name: (Location(s3_bucket) / name).write_bytes(b""), names)
    assert [key for key, _, _ in s3.list_objects(s3_bucket, page_size=3)] == names


def test_a_wrong_bucket_is_named(s3_environment):
    missing = Location("s3://no-such-bucket/a")
    for action in (missing.list_files, missing.read_bytes, missing.exists, lambda: missing.write_bytes(b"")):
        with pytest.raises(InputError, match="no bucket 'no-such-bucket'"):
            action()


def test_a_conditional_write_loses_to_an_earlier_one(s3_bucket):
    uri = f"{s3_bucket}/a"
    first = s3.write_if_unchanged(uri, b"1", None)
    assert s3.write_if_unchanged(uri, b"1", None) == first  # as when a request is sent twice
    s3.write_if_unchanged(uri, b"2", first)
    for stale in (first, None):
        with pytest.raises(s3.WriteConflict):
            s3.write_if_unchanged(uri, b"3", stale)
    assert s3.read(uri) == b"2"


class Answers(list):
    def __init__(self):
        self.conditions = []  # of each write that was answered


@pytest.fixture
def scripted_s3(s3_environment, monkeypatch):
    """A server that gives the (status, body, announced length) answers put in the list."""
    import s3fs

    answers = Answers()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, length = answers.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(length or len(body)))
            self.send_header("ETag", '"1"')
            self.end_headers()
            self.wfile.write(body)

        def do_PUT(self):
            if self.headers["Expect"]:
                self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            self.rfile.read(int(self.headers["Content-Length"]))
            answers.conditions.append(self.headers["If-Match"] or self.headers["If-None-Match"])
            self.do_GET()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        s3fs.S3FileSystem.clear_instance_cache()
        yield answers
        s3fs.S3FileSystem.clear_instance_cache()
        server.shutdown()


def error_answer(status, code):
    return status, f"<Error><Code>{code}</Code><Message>No</Message></Error>".encode(), None


def test_passing_errors_and_cut_downloads_are_retried(scripted_s3):
    scripted_s3 += [error_answer(500, "InternalError"), (200, b"wh", 5), (200, b"whole", None)]
    assert Location("s3://bucket/a").read_bytes() == b"whole"


@pytest.mark.parametrize(("etag", "condition"), [(None, "*"), ("0", '"0"')])
def test_a_409_is_retried_on_the_same_condition_and_only_a_412_means_another_writer(
    scripted_s3, monkeypatch, etag, condition
):
    monkeypatch.setattr(s3, "_COLLISION_PAUSES_S", (0, 0))
    collision = error_answer(409, "ConditionalRequestConflict")
    scripted_s3 += [collision, collision, (200, b"", None)]
    assert s3.write_if_unchanged("s3://bucket/a", b"ours", etag) == "1"
    scripted_s3 += [collision, error_answer(412, "PreconditionFailed"), (200, b"theirs", None)]
    with pytest.raises(s3.WriteConflict):
        s3.write_if_unchanged("s3://bucket/a", b"ours", etag)
    scripted_s3 += [collision] * 3
    with pytest.raises(StorageError, match="keep colliding"):
        s3.write_if_unchanged("s3://bucket/a", b"ours", etag)
    assert scripted_s3.conditions == [condition] * 8


def test_wrong_credentials_are_named(scripted_s3):
    scripted_s3 += [error_answer(403, "InvalidAccessKeyId"), error_answer(400, "Odd")]
    with pytest.raises(InputError, match=r"InvalidAccessKeyId.*AWS_ACCESS_KEY_ID"):
        Location("s3://bucket/a").list_files()
    with pytest.raises(StorageError, match="S3 failed for s3://bucket/a"):
        Location("s3://bucket/a").list_files()
