from threading import Event

from support.serving import eventually
from timespot.web.tasks import Background, Task


def test_a_dropped_task_ends_at_its_next_report_and_leaves_the_next_one_alone():
    background, go, reported = Background(), Event(), []

    def work(folder, progress):
        go.wait(60)
        reported.append(progress("Working", 1, 2))
        return {}

    first, folder = background.start(work), background.folder
    assert background.start(work) is None
    background.drop()
    assert background.latest == Task() and not folder.exists()
    second = background.start(lambda *_: {"message": "Made."})
    go.set()
    eventually(lambda: first.state != "running" != second.state)
    assert not reported and background.latest == Task("done", second.id, "", 1, "Made.")
    background.drop()
