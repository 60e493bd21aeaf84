"""What research can do without the extra `train`."""

import subprocess
import sys

PROGRAM = """
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "accelerate", "tensorboard", "scipy"]))
import timespot
assert not any(name.startswith("timespot.research") for name in sys.modules)

labels, features = sys.argv[1:]
timespot.convert(labels, "labels.jsonl", hold_out=(0.2, 0.2), distinct=True)
timespot.predict("random", "labels.jsonl", "a.jsonl", features=features, stride=1)
timespot.ensemble(["scored.jsonl"] * 2, "merged.jsonl")
print(timespot.evaluate("a.jsonl", "labels.jsonl").queries)
try:
    timespot.train("spotter", labels, features, "model", stride=1)
except timespot.TimespotError as error:
    print(error.kind, error.fields["extra"])
"""


def test_files_are_converted_and_scored_and_training_names_its_extra(steps, tmp_path):
    (tmp_path / "scored.jsonl").write_text('{"id": "q0", "moments": [[0, 4, 0.5]]}')
    command = [sys.executable, "-c", PROGRAM, steps.spans, steps.features]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["96", "missing-extra train"], done.stderr
