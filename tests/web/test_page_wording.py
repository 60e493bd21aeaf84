"""Errors and remarks, as the page shows them."""

import timespot
from support.serving import client_of, eventually, search


def test_every_refusal_says_its_kind(client):
    answers = {
        "no-such-video": client.get("/api/videos/9"),
        "no-such-note": client.delete("/api/notes/9"),
        "invalid": client.get("/api/videos/nine"),
        "other-site": client.get("/api/library", headers={"Origin": "null"}),
        "other-library": client.get("/api/library", headers={"X-Timespot-Library": "another"}),
    }
    assert [answer.json()["kind"] for answer in answers.values()] == list(answers)
    assert [answer.status_code for answer in answers.values()] == [404, 404, 422, 403, 409]


def test_no_message_sends_the_user_to_a_terminal(client, footage, tmp_path, encoder):
    coarse = timespot.Library(tmp_path / "coarse")
    coarse.index(footage, encoder=encoder, quick=True)
    empty, early = client_of(timespot.Library(tmp_path / "none")), client_of(coarse)
    answers = [search(client, "red", **{"in": channel}) for channel in ("screen", "notes")]
    answers += [search(early, "red", **{"in": "speech"}), early.post("/api/videos/1/steps", json={"text": "red"})]
    answers += [search(empty, "red")]
    for answer in answers:
        assert answer.status_code == 409 and "timespot " not in answer.json()["detail"]
    client.post("/api/teach")
    assert "timespot " not in eventually(lambda: client.get("/api/status").json()["teaching"]["message"])
    assert "--like" not in search(client, "").json()["detail"]


def test_no_remark_sends_the_user_to_a_terminal(tmp_path, footage, encoder):
    (library := timespot.Library(tmp_path)).index(footage, encoder=encoder, quick=True)
    warnings = search(client_of(library), "green").json()["warnings"]
    assert warnings and "timespot" not in " ".join(warnings)
