"""The console's server. tests/clients opens its page in a browser."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit


def get(url, method="GET", **headers):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=30)
    try:
        connection.request(
            method,
            f"{parts.path}?{parts.query}",
            headers={k.replace("_", "-"): v for k, v in headers.items()},
        )
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers
    finally:
        connection.close()


def test_it_only_reads_and_only_for_its_own_page(run, board):
    board.build({"a": 7})
    with run.console() as url:
        top = f"{url}api/top?BOARD={board.id}"
        status, body, headers = get(top)
        assert status == 200 and json.loads(body)["entries"][0]["score"] == "7"
        assert not headers["Access-Control-Allow-Origin"]
        assert "frame-ancestors 'none'" in get(url)[2]["Content-Security-Policy"]

        assert get(top, Host="example.com")[0] == get(url, Host="127.0.0.1.example.com")[0] == 403
        assert (
            get(top, Sec_Fetch_Site="cross-site")[0]
            == get(top, Sec_Fetch_Site="same-site")[0]
            == 403
        )
        assert get(top, "POST")[0] >= 400
        for query in (
            f"board/delete?BOARD={board.id}&yes=1",
            "top",
            "top?BOARD=x&ranking=y",
            "top?BOARD=%ff",
        ):
            assert "error" in json.loads(get(f"{url}api/{query}")[1])
    assert board.score("a") == 7


def test_with_a_token_its_address_is_a_secret(run):
    with run.console("--token", "t" * 20) as url:
        root = url[: url.index("/", 8) + 1]
        assert len(url) - len(root) > 32 and get(url)[0] == 200
        assert get(root)[0] == get(f"{root}api/board/list")[0] == 403
