"""A random walk through the page's actions in two windows, neither of which hears of the other's until its next one.

The library is read after each action. It may differ only in what that action was about, a change that met a newer one
must be shown and not made, and whatever was deleted must be in the trash. `VIEWER_WALK=1000` takes that many actions,
and `VIEWER_SEED` other ones.
"""

import os
import random
from collections import Counter
from pathlib import Path

from playwright.sync_api import expect

from support.page import open_panel, open_video, press, search, second_window, settle
from timespot import Kept, PlacedStep

ACTIONS, SEED = int(os.environ.get("VIEWER_WALK", "24")), int(os.environ.get("VIEWER_SEED", "1"))
BEHIND = "Object.defineProperty(document, 'hidden', { value: true, configurable: true })"


def facts(library):
    """Each thing's fields, of those that are there and of those in the trash."""
    notes, collections, trash = library.notes(), library.collections.all(), library.trash.all()

    def of(notes, collections):
        moments = [moment for each in collections for moment in each.moments]
        found = {f"note-{note.id}": {"text": note.text} for note in notes}
        return found | {f"kept-{each.id}": {"text": each.text, "end": each.end} for each in moments}

    runs = {Path(each.video).stem: each.steps for each in library.step_lists.named("Colours").placements}
    steps = {f"step-{key}": {"end": step.end} for key, step in runs["day one"].items()}
    steps["other run"] = {"corrected": any(step.corrected for step in runs.get("two", {}).values())}
    deleted = of([each.note for each in trash if each.note], [each.collection for each in trash if each.collection])
    return of(notes, collections) | steps, deleted


class Walker:
    """One window. A deed is a thing, a field, and its values before and after; or, with no field, whether it exists."""

    def __init__(self, page, library, rng, tally):
        self.page, self.library, self.rng, self.tally = page, library, rng, tally
        self.past, self.future = [], []
        open_video(page, "day one.mp4")
        page.click("#tab-steps")
        self.fall_behind()

    def fall_behind(self):
        self.page.evaluate(BEHIND)
        settle(self.page)

    def word(self):
        return f"word {self.rng.getrandbits(32)}"

    def pick(self, panel, selector):
        open_panel(self.page, panel)
        ids = self.page.locator(selector).evaluate_all("(rows) => rows.map((row) => row.id)")
        if not ids:
            return None, None
        key = self.rng.choice([ids[0], ids[0], self.rng.choice(ids)])  # so that the two windows often meet
        return key, self.page.locator(f"#{key}")

    def check(self, deed, act, pile):
        """Do it, and hold the library to it."""
        (thing, field, old, new), (live, trash) = deed, facts(self.library)
        print(deed, live.get(thing))  # the way to a failure
        act()
        settle(self.page)
        is_late = field is not None and (thing not in live or len({live[thing][field], old, new}) == 3)
        expect(self.page.locator(".conflict")).to_have_count(int(is_late))
        if is_late:
            assert facts(self.library) == (live, trash)
            self.tally["conflicts"] += 1
            insists = self.rng.random() < 0.5
            self.page.locator(".conflict button").nth(0 if insists else 1).click()
            settle(self.page)
            pile.append(deed)
            if not insists:
                assert facts(self.library) == (live, trash)
                return
            live.setdefault(thing, trash.pop(thing, None))
            pile, deed = self.past, (thing, field, live[thing][field], new)
            self.future.clear()
        if field:
            live[thing][field] = new if is_late or old != new else live[thing][field]
        elif thing in (source := trash if new else live):
            (live if new else trash)[thing] = source.pop(thing)
        assert facts(self.library) == (live, trash)
        pile.append(deed)

    def do(self, deed, act):
        self.future.clear()
        self.check(deed, act, self.past)

    def make(self, text, act):
        live, trash = facts(self.library)
        act()
        settle(self.page)
        now, still = facts(self.library)
        (thing,) = now.keys() - live.keys()
        assert now.pop(thing)["text"] == text and (now, still) == (live, trash)
        self.past.append((thing, None, False, True))
        self.future.clear()

    def write_note(self):
        self.page.fill("#note-text", text := self.word())
        self.make(text, lambda: self.page.press("#note-text", "Enter"))

    def keep(self):
        search(self.page, colour := self.rng.choice(["red", "blue"]))
        settle(self.page)
        if (button := self.page.locator(".card .actions button").first).inner_text() == "Keep":
            self.make(colour, button.dblclick)

    def edit_note(self):
        thing, row = self.pick("notes", ".notes li")
        if thing:
            old, new = row.locator(".text").inner_text(), self.word()
            press(row, "Edit")
            self.page.fill("#edit-text", new)
            self.do((thing, "text", old, new), lambda: press(row, "Save"))

    def relabel(self):
        thing, row = self.pick("kept", "#kept li")
        if thing:
            old, new = row.locator("input").input_value(), self.word()
            row.locator("input").fill(new)
            self.do((thing, "text", old, new), lambda: row.locator("input").press("Enter"))

    def delete(self):
        thing, row = self.pick(*self.rng.choice([("notes", ".notes li"), ("kept", "#kept li")]))
        if thing:
            self.do((thing, None, True, False), row.locator(".delete").dblclick)

    def nudge(self, thing, handle):
        old = float(handle.get_attribute("aria-valuenow"))
        key, by = self.rng.choice([("ArrowLeft", -0.1), ("ArrowRight", 0.1)])
        self.page.evaluate("import('./core/store.js').then(({ state }) => state.past.forEach((deed) => deed.at = 0))")
        self.do((thing, "end", old, round(old + by, 2)), lambda: handle.press(key))

    def correct_moment(self):
        thing, row = self.pick("kept", "#kept li")
        if thing:
            row.locator(".open").click()
            self.nudge(thing, self.page.locator("#end"))

    def correct_step(self):
        number = self.rng.randrange(2)
        thing = f"step-{self.library.step_lists.named('Colours').steps[number].id}"
        self.nudge(thing, self.page.get_by_label(f"End of step {number + 1}"))

    def take_out_run(self):
        open_panel(self.page, "runs")
        if (button := self.page.get_by_label("Take two.mp4 out")).count():
            button.click()
            self.do(("other run", "corrected", True, False), lambda: press(self.page, "Take it out"))

    def place_again(self):
        before = facts(self.library)
        open_panel(self.page, "runs")
        press(self.page, "Place again")
        settle(self.page)
        assert facts(self.library) == before

    def turn(self, button, source, target):
        if source:
            thing, field, old, new = source.pop()
            self.check((thing, field, new, old), self.page.locator(button).click, target)

    def undo(self):
        self.turn("#undo", self.past, self.future)

    def redo(self):
        self.turn("#redo", self.future, self.past)

    def reload(self):
        before = facts(self.library)
        self.page.reload()
        self.fall_behind()
        assert facts(self.library) == before
        for panel, rows, kind in (("notes", ".notes li", "note"), ("kept", "#kept li", "kept")):
            open_panel(self.page, panel)
            expect(self.page.locator(rows)).to_have_count(sum(thing.startswith(kind) for thing in before[0]))

    def restore(self):
        live, trash = facts(self.library)
        if trash:
            self.page.get_by_label("Trash").click()
            self.page.locator("#trash button").first.click()
            expect(self.page.locator("#trash button").first).to_have_text("Restored")
            press(self.page, "Close")
            now, left = facts(self.library)
            assert now | left == live | trash and len(now) == len(live) + 1


def test_no_accepted_edit_disappears(page, server, library):
    video, rng, tally = library.video("day one"), random.Random(SEED), Counter()
    library.add_note("day one", "the first", 1)
    for number in range(2):
        kept = Kept(f"m{number}", video.content, video.path, 4 + 10 * number, 12 + 10 * number, f"moment {number}")
        library.collections.keep(library.collections.save("Trip", "trip"), kept)
    key = library.step_lists.save("Colours", ["red", "blue"])
    red, blue = library.step_lists.named(key).steps
    library.step_lists.correct(key, "day one", {red.id: PlacedStep(2, 9), blue.id: PlacedStep(18, 25)})
    library.step_lists.correct(key, "two", {red.id: PlacedStep(1, 3)})
    library.step_lists.place(key, ["day one", "two"])
    page.reload()
    walkers = [Walker(each, library, rng, tally) for each in (page, second_window(page, server))]
    weights = {"edit_note": 3, "relabel": 3, "correct_moment": 2, "correct_step": 3, "undo": 4, "redo": 3}
    weights |= {"write_note": 1, "keep": 1, "delete": 2, "restore": 1, "reload": 1, "take_out_run": 1, "place_again": 1}
    actions = [*weights, *rng.choices(list(weights), list(weights.values()), k=ACTIONS - len(weights) - 2)]
    for walker in walkers:  # so that even a short walk has a conflict, as it has every action
        walker.edit_note()
    for action in rng.sample(actions, len(actions)):
        getattr(rng.choice(walkers), action)()
        tally[action] += 1
    print(tally)
    assert tally["conflicts"]
