"""Tables that are made of the others: the README's, and that of where they all come from."""

from collections import defaultdict

from harness.figures import written

GLASSES, COOKING = "Glasses, 92 actions", "All 66 training videos: timestamps"
HEADLINES = {  # what was asked: ours, and the baseline with its name. Each is a table, a row and a column.
    "**Video from glasses**, of up to 10 minutes. One action in a sentence: the first answer overlaps it": (
        ("first_answers", "**The first answer**", GLASSES),
        ("first_answers", "The window at the highest peak", GLASSES, "the best frame"),
    ),
    "One of the first five answers does": (
        ("first_answers", "**One of the first five**", GLASSES),
        ("first_answers", "One of those at five peaks", GLASSES, "the five best frames"),
    ),
    "With a large model as [judge](docs/results.md#the-judge), the first answer fits it (IoU 0.3)": (
        ("real_judge", "Glasses, 46 actions", "**Judged**: R1@0.3"),
        ("real_judge", "Glasses, 46 actions", "Coarse stage: R1@0.3", "no judge"),
    ),
    "Given the list of steps, a step's span fits it (IoU 0.3)": (
        ("steps_in_order", "`steps`: R1@0.3", "Glasses"),
        ("steps_in_order", "Equal parts: R1@0.3", "Glasses", "equal parts"),
    ),
    'Something that could have happened there, and did not, is wrongly "found" with no judge': (
        ("verdicts", "**Plausible absent sentences that are `found`**", "Glasses"),
        None,
    ),
    "**Head camera, cooking** (CaptainCook4D). A step with rough notes in other videos is placed well (IoU 0.5)": (
        ("notes_on_cooking", COOKING, "**R1@0.5**"),
        ("notes_on_cooking", COOKING, "The naive rule's R1@0.5", "the window most like the notes"),
    ),
    "The same by our model Spotter, trained on those timestamps": (
        ("trained_models", "`spotter`, from timestamps", "R1@0.5"),
        ("trained_models", "`climer`, from timestamps", "R1@0.5", "CliMer"),
    ),
    "Trained on exact spans": (
        ("trained_models", "`spotter`, from spans", "R1@0.5"),
        ("trained_models", "`cone`, from spans", "R1@0.5", "CONE"),
    ),
    "With notes on one run of each dish, and each other run's list of steps": (
        ("runs", "Each video's true list: R1@0.5", "**Together**"),
        ("runs", "Each video's true list: R1@0.5", "One at a time", "one video at a time"),
    ),
}


def headlines(figures):
    def cell(name, row, column, *words):
        return ", ".join([written(figures[name]["rows"][row][column]), *words])

    rows = {
        asked: {"How often, %": cell(*ours), "Baseline": cell(*theirs) if theirs else ""}
        for asked, (ours, theirs) in HEADLINES.items()
    }
    return "What was asked", rows


def speeds(figures):
    rows, names = figures["indexing_speed"]["rows"], ("**Searchable**", "**Finished**", "The plain pipeline")
    return "Indexing 1080p on two cores, in times real time", {
        footage: {name.strip("*"): rows[name][footage] for name in names} for footage in rows[names[0]]
    }


def origins(figures):
    commits = defaultdict(set)
    for record in figures.values():
        versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items() if name != "timespot")
        commits[record["processor"], versions].add(record["commit"])
    return "Measured on", {
        machine: {"With": versions, "At the commits": ", ".join(sorted(own))}
        for (machine, versions), own in commits.items()
    }


SUMMARIES = {summary.__name__: summary for summary in (headlines, speeds, origins)}
