from timespot.notes.files import read_notes


def test_notes_are_kept_edited_exported_and_deleted(client, library, footage, tmp_path):
    note = client.post("/api/notes", json={"video_id": 1, "text": "x", "start": 2}).json()
    client.put(f"/api/notes/{note['id']}", json={"video_id": 1, "text": '=HYPERLINK("x")', "start": 2, "end": 4})
    library.forget(footage)
    assert client.get("/api/notes").json()[0]["video_id"] is None
    library.index(footage)
    assert client.get("/api/notes").json()[0]["video_id"] == 3
    (tmp_path / "n.csv").write_bytes(client.get("/api/notes.csv").content)
    assert "'=HYPERLINK" in (tmp_path / "n.csv").read_text()
    assert [(n.text, n.start, n.end) for n in read_notes(tmp_path / "n.csv")] == [('=HYPERLINK("x")', 2, 4)]
    assert [client.delete(f"/api/notes/{note['id']}").status_code for _ in range(2)] == [204, 404]


def test_an_uploaded_file_of_notes_is_named_in_its_errors(client, library):
    def upload(name, text, **where):
        return client.post("/api/notes/import", params={"name": name, **where}, content=text.encode("utf-16"))

    assert upload("../../day one.txt", "0:07 the mug").json()["notes"][0]["video_id"] == 1
    assert upload("log.txt", "0:13 the lawn", video=2).json()["notes"][0]["video_id"] == 2
    refusal = upload("list.csv", "milk,eggs\nflour,salt").json()["detail"]
    assert "list.csv" in refusal and "tmp" not in refusal.lower()
    assert upload("..", "0:07 the mug").status_code == 422 and len(library.notes()) == 2
