import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict

import pytest
import requests
import uvicorn
from support.marking import save_marking
from support.processes import python
from support.running import running

from nkt_hf import EvidenceRanker, PassageIndex, Verifier
from nkt_hf.checking.guards import BELOW_THRESHOLD
from nkt_hf.checking.texts import TextChecker
from nkt_hf.retrieval import scores, selection
from nkt_hf.serving import preparing, schemas
from nkt_hf.serving.addresses import bound_socket, own_names, url_of
from nkt_hf.serving.app import create_app
from nkt_hf.serving.limits import Limits
from nkt_hf.serving.service import Service

TEXTS = ["The quay opened in May.", "The bridge is closed."]
ROW = {"claim": "The quay is open.", "evidence": TEXTS[0]}
OTHER_UNIT = {"text": "The quay is 5 metres high.", "sources": "The quay is 5 feet high and 9 metres wide."}


def post(url, route, body, **options):
    return requests.post(f"{url}/v1/{route}", json=body, timeout=120, **options)


def rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 3))


@contextmanager
def serving(service, names=()):
    with bound_socket("127.0.0.1", 0) as bound:
        bound.listen()
        server = uvicorn.Server(uvicorn.Config(create_app(service, "tiny", names=names), log_config=None))
        thread = threading.Thread(target=server.run, kwargs={"sockets": [bound]})
        server.url = url_of(bound)
        thread.start()
        try:
            yield server
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def parts(berts, tmp_path_factory):
    ranker = EvidenceRanker.from_pretrained(berts.cross, encoder=None)
    verifier = Verifier.from_pretrained(save_marking(berts.nli, tmp_path_factory.mktemp("marking")))
    return verifier, PassageIndex.from_texts(TEXTS, None), ranker


@pytest.fixture(scope="module")
def url(parts):
    with serving(Service(*parts, Limits(max_body=20_000, max_rows=8))) as server:
        yield server.url


def test_it_answers_as_the_library_does(url, parts):
    verifier, index, ranker = parts
    rows, text = [ROW | {"id": 7}, ROW | {"num_labels": 2, "evidence": TEXTS}], "# Quay\nThe quay opened. It is new."
    expected = [
        ("verify", {"rows": rows}, {"verdicts": [one.to_dict() for one in verifier.stream(rows)]}),
        (
            "check",
            {"text": text, "sources": [*TEXTS, {"a": 1}]},
            verifier.check_text(text, [*TEXTS, {"a": 1}]).to_dict(),
        ),
        (
            "check",
            {"text": "It is [1].", "sources": [[{"a": 1}]]},
            verifier.check_text("It is [1].", [[{"a": 1}]]).to_dict(),
        ),
        ("check", {"text": text, "sources": {"a": 1}}, verifier.check_text(text, {"a": 1}).to_dict()),
        ("check", {"text": text}, verifier.check_text(text, documents=index, ranker=ranker).to_dict()),
        ("rank", {"claim": "Quay"}, {"hits": list(map(asdict, ranker.rank("Quay", index)))}),
        ("rank", {"claim": "Quay", "passages": TEXTS}, {"hits": list(map(asdict, ranker.rank("Quay", TEXTS)))}),
    ]
    for route, body, answer in expected:
        found = post(url, route, body).json()
        assert rounded(found) == rounded(answer)
        assert getattr(schemas, f"{route.title()}Response")(**found).model_dump() == found
    assert all(verdict["spans"] for verdict in expected[0][2]["verdicts"])


@pytest.mark.parametrize(
    ("route", "body", "status", "message"),
    [
        ("verify", {"rows": [ROW] * 9}, 422, "max_rows is 8"),
        ("check", {"text": "Rain fell. " * 9}, 422, "max_rows is 8"),
        ("verify", {"rows": [ROW | {"evidence": "a" * 20_000}]}, 413, "max_body, 20,000"),
        ("verify", {"rows": [ROW, ROW | {"claim": " "}]}, 422, "Row 1: the claim is empty"),
        ("verify", {"rows": [ROW | {"claim": "a " * 500}]}, 422, "max_length"),
        ("verify", {"rows": [{"claim": "It is."}]}, 422, "rows.0.evidence"),
        ("check", {"text": "It is.", "documents": "reports"}, 422, "documents: Extra inputs"),
        ("check", {"text": "It is.", "sources": ["It is.", 7]}, 422, "Source 2"),
        ("check", {"text": "It is.", "threshold": 80}, 422, "threshold: Input should be less than or equal to 1"),
    ],
)
def test_a_refusal_names_its_cause(url, route, body, status, message):
    response = post(url, route, body)
    assert (response.status_code, message in response.json()["detail"]) == (status, True)


@pytest.fixture
def literal_url(by_words, parts):
    """A server with documents and a threshold, whose model supports a claim at 0.98 if the evidence has its words."""
    verifier = Verifier(parts[0].model, parts[0].tokenizer, threshold=0.99)
    with serving(Service(verifier, parts[1])) as server:
        yield server.url


@pytest.mark.parametrize("sources", [{}, {"sources": None}, {"sources": TEXTS}])
def test_a_request_has_its_own_threshold_or_the_servers(literal_url, sources):
    bodies = [{"text": TEXTS[0], **sources, **own} for own in ({"threshold": 0}, {}, {"threshold": 0.9})]
    with ThreadPoolExecutor() as pool:
        low, default, high = pool.map(lambda body: post(literal_url, "check", body).json(), bodies)
    assert [one["supported_share"] for one in (low, default, high)] == [1, 0, 1]
    assert [one["score"] for one in (low, default, high)] == [0.98] * 3
    assert default["sentences"][0]["reason"] == BELOW_THRESHOLD


@pytest.mark.parametrize("sources", [[], "", [""], {}, [[]]])
def test_empty_sources_support_nothing_though_the_documents_would(literal_url, sources):
    found = post(literal_url, "check", {"text": TEXTS[0], "sources": sources, "threshold": 0}).json()
    assert (found["label"], found["sentences"][0]["passages"]) == ("not_enough_info", [])


def test_model_only_turns_the_guards_off_for_one_request(literal_url):
    body = OTHER_UNIT | {"threshold": 0}
    labels = [post(literal_url, "check", body | own).json()["label"] for own in ({"model_only": True}, {})]
    assert labels == ["supports", "not_enough_info"]


def test_a_server_may_have_the_guards_off_and_a_request_turn_them_on(by_words, parts):
    with serving(Service(parts[0], model_only=True)) as server:
        labels = [post(server.url, "check", OTHER_UNIT | own).json()["label"] for own in ({}, {"model_only": False})]
    assert labels == ["supports", "not_enough_info"]


def test_a_body_of_unstated_length_is_limited_too(url):
    assert requests.post(f"{url}/v1/verify", data=iter([b" " * 15_000] * 2), timeout=60).status_code == 413


def test_a_path_is_only_text(url, tmp_path):
    (path := tmp_path / "a.txt").write_text("The vault is open.")
    assert "vault is open." not in post(url, "check", {"text": "The vault opens.", "sources": [str(path)]}).text


@pytest.fixture
def held(berts, monkeypatch):
    """A service whose model waits until it is let go."""
    verifier, started, go = Verifier.from_pretrained(berts.nli), threading.Event(), threading.Event()
    stream = verifier.stream
    monkeypatch.setattr(verifier, "stream", lambda rows: started.set() or (go.wait(120) and stream(rows)))
    with serving(Service(verifier, limits=Limits(max_queue=1))) as server:
        yield server, started, go
        go.set()


def test_a_full_queue_refuses_health_answers_and_a_stop_finishes_the_work(held):
    server, started, go = held
    with ThreadPoolExecutor() as pool:
        first = pool.submit(post, server.url, "verify", {"rows": [ROW]})
        assert started.wait(60)
        refused = post(server.url, "verify", {"rows": [ROW]})
        assert (refused.status_code, "max_queue" in refused.text, refused.headers["Retry-After"]) == (429, True, "1")
        assert requests.get(f"{server.url}/health", timeout=60).json()["limits"]["max_queue"] == 1
        server.should_exit = True
        while server.servers[0].is_serving():
            time.sleep(0.01)
        go.set()
        assert len(first.result().json()["verdicts"]) == 1


def test_a_caller_who_hangs_up_frees_the_place(held):
    server, started, _ = held
    body = json.dumps({"rows": [ROW]})
    head = "POST /v1/verify HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    head += f"Content-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as caller:
        caller.sendall((head + body).encode())
        assert started.wait(60)
    assert any(post(server.url, "verify", {"rows": []}).status_code == 200 for _ in range(500))


def test_a_fault_is_logged_without_the_text(berts, monkeypatch, caplog):
    verifier = Verifier.from_pretrained(berts.nli)
    monkeypatch.setattr(verifier, "stream", lambda rows: {}[rows[0][0]])
    with serving(Service(verifier)) as server:
        assert post(server.url, "verify", {"rows": [ROW]}).status_code == 500
        assert "no documents" in post(server.url, "check", {"text": "It is."}).text
        assert post(server.url, "rank", {"claim": "bridge", "passages": TEXTS}).json()["hits"][0]["index"] == 1
    assert "KeyError" in caplog.text and ROW["claim"] not in caplog.text


def test_the_command_takes_a_token_keeps_texts_out_of_its_log_and_never_fails_on_a_request(berts, tmp_path):
    (tmp_path / "a.txt").write_text(" ".join(TEXTS))
    flags = ("--model", berts.nli, "--documents", "a.txt", "--encoder", "none", "--ranker", berts.cross, "--verbose")
    with running(tmp_path, "serve", *flags, env={"NKT_API_TOKEN": "sesame"}) as server:
        body = {"rows": [{"claim": "Zebulon is here. Zebulon is not.", "evidence": ""}]}
        statuses = [
            post(server.url, "verify", body, headers={"Authorization": f"Bearer {token}"}).status_code
            for token in ("", "sésame", "sesame")
        ]
        assert statuses == [401, 401, 200]
        assert requests.get(f"{server.url}/docs?q=Zebulon", timeout=60).ok
        checks = "not_a_server_error,response_schema_conformance"
        fuzz = ("run", f"{server.url}/openapi.json", "-H", "Authorization: Bearer sesame", "-c", checks, "-n", 40)
        python("-m", "schemathesis.cli", *fuzz, "--seed", 0, cwd=tmp_path)
        server.process.terminate()
        server.process.wait(60)
    log = server.log.read_text()
    assert "POST /v1/check 200" in log and "Zebulon" not in log and "sesame" not in log


def test_an_open_address_warns_and_a_taken_port_is_named(nkt, monkeypatch, tmp_path):
    monkeypatch.delenv("NKT_API_TOKEN", raising=False)
    monkeypatch.setattr("nkt_hf.cli.serve.is_loopback", lambda bound: False)
    assert "Set NKT_API_TOKEN" in nkt("serve", "--port", 0, "--model", tmp_path / "none")[2]
    with bound_socket("127.0.0.1", 0) as bound:
        bound.listen()
        assert "Choose another --host or --port" in nkt("serve", "--port", bound.getsockname()[1])[2]


def test_windows_gets_a_port_of_its_own(monkeypatch):
    monkeypatch.setattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_KEEPALIVE, raising=False)
    with bound_socket("127.0.0.1", 0) as bound:
        options = [bound.getsockopt(socket.SOL_SOCKET, one) for one in (socket.SO_KEEPALIVE, socket.SO_REUSEADDR)]
    assert list(map(bool, options)) == [True, False]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "LocalHost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000", "Origin": "http://127.0.0.1"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "127.0.0.1.other.example:80"}, 403),
        ({"Host": "[::1"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_on_loopback_another_sites_host_or_origin_is_refused(url, headers, status):
    assert post(url, "check", {"text": TEXTS[0]}, headers=headers).status_code == status
    assert requests.get(f"{url}/health", headers=headers, timeout=60).status_code == status


@pytest.mark.parametrize(("allowed", "statuses"), [([], [200, 200]), (["ours.example"], [200, 403])])
def test_a_public_server_answers_to_any_name_unless_it_is_given_some(parts, allowed, statuses):
    with serving(Service(parts[0]), own_names("0.0.0.0", False, allowed)) as server:
        sites = [{"Host": name, "Origin": f"https://{name}"} for name in ("ours.example", "other.example")]
        assert [post(server.url, "verify", {"rows": []}, headers=one).status_code for one in sites] == statuses


def test_behind_a_proxy_it_has_a_name_and_a_path_and_still_needs_its_token(berts, tmp_path):
    flags = ("--model", berts.nli, "--allow-host", "Ours.example", "--root-path", "/nkt/")
    with running(tmp_path, "serve", *flags, env={"NKT_API_TOKEN": "sesame"}) as server:
        token = {"Authorization": "Bearer sesame"}
        sent = [token | {"Host": "ours.example"}, {"Host": "ours.example"}, token | {"Host": "other.example"}]
        statuses = [post(server.url, "verify", {"rows": [ROW]}, headers=one).status_code for one in sent]
        assert statuses == [200, 401, 403]
        assert "/nkt/openapi.json" in requests.get(f"{server.url}/docs", timeout=60).text


@pytest.mark.parametrize("flags", [("--allow-host", "https://ours.example"), ("--root-path", "nkt")])
def test_a_name_or_a_path_that_could_never_match_is_refused(nkt, flags):
    with pytest.raises(SystemExit, match="2"):
        nkt("serve", *flags)


LONG_SOURCE = " ".join(f"Pier {number} opened in May." for number in range(1000))


def test_a_text_with_no_full_stops_is_refused_before_it_is_split(parts, monkeypatch):
    planned = []
    monkeypatch.setattr(TextChecker, "plan", lambda *arguments, **options: planned.append(arguments))
    with serving(Service(parts[0], limits=Limits(max_rows=8))) as server:
        refused = post(server.url, "check", {"text": LONG_SOURCE.replace(".", ""), "sources": TEXTS})
    assert (refused.status_code, "max_rows is 8" in refused.text, planned) == (422, True, [])


def test_the_early_count_refuses_no_text_that_is_within_the_limit(parts, monkeypatch):
    monkeypatch.setattr(preparing, "LONG_CHARACTERS", 0)
    code = "```python\n" + "total = add(total, 1)\n" * 500 + "```"
    checker, text = parts[0].text_checker(), f"{LONG_SOURCE[:1500].replace('.', '')}.\n\n{code}"
    count = len(preparing.prepared_plan(checker, text, TEXTS, None, 256).queries)
    assert len(preparing.prepared_plan(checker, text, TEXTS, None, count).queries) == count > 1


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("check", {"text": "Pier 7 opened in May.", "sources": LONG_SOURCE}),
        ("check", {"text": "Pier 7 opened in May [1].", "sources": [LONG_SOURCE, TEXTS[0]]}),
        ("verify", {"rows": [{"claim": "Pier 7 opened in May.", "evidence": LONG_SOURCE}]}),
    ],
)
def test_others_are_answered_while_a_long_source_is_indexed(berts, monkeypatch, route, body):
    stems, threads, started, go = scores.stems, [], threading.Event(), threading.Event()

    def held_stems(texts, **options):
        if len(texts) >= 1000:
            threads.append(threading.current_thread().name)
            started.set()
            assert go.wait(120)
        return stems(texts, **options)

    for module in (scores, selection):
        monkeypatch.setattr(module, "stems", held_stems)
    with serving(Service(Verifier.from_pretrained(berts.nli))) as server, ThreadPoolExecutor() as pool:
        long = pool.submit(post, server.url, route, body)
        try:
            assert started.wait(60) and "nkt-model" not in threads
            assert post(server.url, "verify", {"rows": [ROW]}).status_code == 200
        finally:
            go.set()
        assert "Pier 7 opened" in long.result().text
    assert "nkt-model" not in threads


def test_a_long_claim_is_refused_by_its_row_without_the_model(held):
    server, started, _ = held
    refused = post(server.url, "verify", {"rows": [ROW, ROW | {"claim": LONG_SOURCE}]})
    assert (refused.json()["detail"][:6], started.is_set()) == ("Row 1:", False)
