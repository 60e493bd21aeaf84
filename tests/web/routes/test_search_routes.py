from support.serving import search
from support.videos import scenes_video


def test_search_and_its_curve(client):
    first = search(client, "blue").json()["moments"][0]
    assert (first["video_id"], first["start"], first["end"], first["match"]) == (1, 20, 28, True)
    assert {m["video_id"] for m in search(client, "blue", video=2).json()["moments"]} == {2}
    curve = client.get("/api/videos/1/curve?q=blue").json()
    assert [time for time, score in zip(*curve.values(), strict=True) if score > 0.5] == [
        t + 0.5 for t in range(20, 28)
    ]


def test_a_question_about_time_says_how_it_was_understood(client):
    found = search(client, "when did I last see green", before="two@0:28").json()
    assert [m["start"] for m in found["moments"]] == [12, 0] and found["understood"]["before_moment"]["start"] == 28
    assert found["understood"]["order"] == "last"


def test_a_file_that_has_been_replaced_is_no_example_and_is_not_exported(client, library, tmp_path):
    library.index(path := scenes_video(tmp_path / "new.mp4", [("yellow", 3)]))
    scenes_video(path, [("red", 4)])
    stretch = {"video_id": 3, "start": 0, "end": 2}
    for _ in ("changed", "displaced"):
        assert search(client, "", like=[stretch]).json()["kind"] == "changed-video"
        assert client.get("/api/videos/3/clip?start=0&end=1").json()["kind"] == "changed-video"
        answer = client.post("/api/export", json={"query": "x", "moments": [stretch], "format": "edl"})
        assert answer.status_code == 409 and "has changed" in answer.json()["detail"]
        library.index(path)
