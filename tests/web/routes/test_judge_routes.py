"""Who may choose the judge and use it, and what the page learns of it."""

import pytest

import timespot
from support.serving import client_of, search

KEY = "sk-never-in-the-page"


def test_only_the_owner_on_this_machine_chooses_it(client, library, judge, own_judge):
    wanted, remote = {"judge": judge.url}, client_of(library, on_loopback=False)
    others = [(remote, {}), (client, {"X-Forwarded-For": "192.0.2.1"}), (client, {"Origin": "http://other.example"})]
    for other, headers in others:
        assert other.put("/api/judge", json=wanted, headers=headers).status_code == 403
        assert other.post("/api/judge/destination", json=wanted, headers=headers).status_code == 403
    assert not judge.requests and not own_judge.exists()

    assert client.put("/api/judge", json=wanted).json()["reliable"]
    assert search(remote, "red").json()["moments"][0]["judged"] == "yes"
    timespot.set_judge(judge.url, "painter:cloud")  # which Ollama would pass on
    judge.requests.clear()
    assert remote.get("/api/status").json()["judge"] == {"on": False, "chosen": None, "fixed": False, "problem": ""}
    assert search(remote, "blue").json()["understood"]["judge"] is None and not judge.requests
    assert client.get("/api/status").json()["judge"]["chosen"]["sends_to"] == "https://ollama.com"


def test_a_test_that_is_stopped_changes_nothing(client, judge, own_judge):
    judge.reply = lambda request: client.app.state.viewer.stop_judging() or judge.closing.wait()
    assert client.put("/api/judge", json={"judge": judge.url}).json()["kind"] == "judge-stopped"
    assert not own_judge.exists()


def test_the_key_stays_out_and_a_variable_is_not_overruled(client, judge, own_judge, monkeypatch):
    monkeypatch.setenv("TIMESPOT_JUDGE_KEY", KEY)
    judge.reply = lambda request: (401, {"error": {"message": f"Wrong: {request.headers['authorization']}"}})
    refused = client.put("/api/judge", json={"judge": judge.url})
    monkeypatch.setenv("TIMESPOT_JUDGE", judge.url)
    answers = [refused, search(client, "red"), client.get("/api/status")]
    assert "Wrong: Bearer …" in refused.json()["detail"] and not any(KEY in answer.text for answer in answers)
    assert client.put("/api/judge", json={"judge": "off"}).json()["kind"] == "fixed-judge"


def test_the_answers_are_those_of_the_commands(client, library, judge, monkeypatch):
    monkeypatch.setenv("TIMESPOT_JUDGE", judge.url)
    question = "what colour was the red mug?"
    given, wanted = client.post("/api/ask", json={"q": question, "top": 3}).json(), library.ask(question)
    assert (given["answer"], given["frame"], given["verdict"]) == ("It was red", wanted.frame, "found")
    assert [each["score"] for each in given["moments"]] == pytest.approx([each.score for each in wanted])
    placed = client.post("/api/videos/1/steps", json={"text": "red\nblue"}).json()["steps"]
    assert [step["judged"] for step in placed] == ["yes", "yes"]

    judge.requests.clear()
    client.delete("/api/jobs/early")
    stopped = client.post("/api/search?job=early", json={"q": "green"}).json()
    assert stopped["warnings"] == ["The judge was stopped."] and stopped["moments"] and not judge.requests
