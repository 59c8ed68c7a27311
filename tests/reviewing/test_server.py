"""Whom the server answers, and how it ends."""

import json
import signal
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pandas as pd
import psutil
import pytest

import crackdist
from tests.support.results import Shot, straight_crack, write_results
from tests.support.reviews import review_server


def ask(link, target, body=None, **headers):
    connection = HTTPConnection(urlsplit(link).netloc)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET" if body is None else "POST", target, body and json.dumps(body), headers)
    with connection.getresponse() as response:
        return response.status, response.read(), response.headers


def test_only_its_own_page_with_the_token_gets_only_the_surveys_files(tmp_path):
    out = write_results(tmp_path / "out", [Shot("a.jpg", [straight_crack((50, 50), (350, 50), 4)], 0.1)])
    with review_server(out) as (process, link):
        sockets = psutil.Process(process.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        for target in ("/", "/?token=wrong", "/report/index.html", "/export/cracks.csv"):
            assert ask(link, target)[0] == 403
        cookie = ask(link, f"/?{urlsplit(link).query}")[2]["set-cookie"].partition(";")[0]
        [crack] = json.loads(ask(link, "/api/queue", {"show": "all"}, cookie=cookie)[1])["cracks"]
        decision = {"verdict": "rejected", "cracks": [crack]}
        for foreign in (
            {"host": "example.test"},
            {"origin": "http://example.test"},
            {"sec_fetch_site": "same-site"},
        ):
            assert ask(link, "/api/decide", decision, cookie=cookie, **foreign)[0] in (400, 403)
        for target in (
            "/report/../summary.json",
            "/report/%2e%2e/summary.json",
            "/summary.json",
            "/tiles/0/0/0/0.jpg",
        ):
            assert ask(link, target, cookie=cookie)[0] == 404
        status, words, _ = ask(link, "/api/gauge", {"crack": crack, "gauge_width_mm": -1}, cookie=cookie)
        assert status == 400 and b"gauge_width_mm" in words
        assert not (out / "decisions").exists()
        with pytest.raises(crackdist.InputError, match="Cannot listen on port"):
            crackdist.review(out, port=urlsplit(link).port)

        assert ask(link, "/api/decide", decision, cookie=cookie)[0] == 200
        process.send_signal(signal.SIGINT)
        assert "1 rejected" in process.stdout.read() and process.wait() == 0
    assert pd.read_parquet(out / "cracks").empty
