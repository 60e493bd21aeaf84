"""How fast searching is: in large libraries, against release 0.2.0, and against other vector stores.

The libraries are those of `simulated.py`. Making them takes 11 GB of WORK and a quarter of an hour, once.
`vector_stores` needs `pip install usearch lancedb`.
"""

import json
import secrets
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np

import timespot
from harness.bench import Lacking, table
from harness.simulated import Version
from harness.timing import command
from timespot.core.spans import PICTURE, iou
from timespot.media.discovery.identity import Stamp
from timespot.search.zero_shot.method import zero_shot
from timespot.store.folder import LibraryFolder

HOUR = 3600
LIBRARIES = {"1,000 clips of 10 s": (1000, 10), "100 hours": (100, HOUR), "1,000 hours": (1000, HOUR)}
TIMED, COMPARED = 12, 100  # sentences
THINGS = ["a dog", "a car", "a guitar", "a horse", "a knife"]
PATIENCE = 15  # seconds, after which a search is cut off; scanning 1,000 hours takes minutes
CLIENTS, CLIENT_SECONDS, STEPS, NOTES = 16, 20, 200, 10_000


@table("Library")
def large_libraries(bench):
    """The median of a warm search for each of 12 new sentences of the reel, and the process's peak memory.

    Each hour has 200 lines of speech and 10 notes. For 100 sentences, the picture's first moment is compared with that
    of an exact scan of every row: they are the same if their IoU is above 0.9.
    """
    now, sentences, rows = Version(bench), _sentences(bench, "reel"), {}
    for label, shape in LIBRARIES.items():
        path = now.library(*shape)
        every = now.run(_search, path, sentences[:TIMED], {})
        seen = now.run(_search, path, sentences[:TIMED], {"channels": PICTURE})
        rows[label] = {
            "All channels (s)": float(np.median(every["seconds"])),
            "Picture alone (s)": float(np.median(seen["seconds"])),
            "Memory (GB)": every["gigabytes"],
            "Same first moment as an exact scan (%)": 100 * float(np.mean(list(_agreeing(path, sentences[:COMPARED])))),
        }
    return rows


@table("Against 0.2.0")
def against_release(bench):
    """Wall seconds, with the same libraries and int8 encoder, and with every sentence new unless the row says not.

    Searches are medians of 12 sentences of the reel. "The last time" is asked of those that have a match and of five
    common things, since without a match it is a plain search. The clients search the activities set through the HTTP
    API for 20 s, while `timespot index` adds the reel. The steps are those of the glasses set, which is stretched and
    repeated. The release embeds them again the second time. Each imported note has a sentence of its own.
    """
    now, release, rows, cut_off = Version(bench), Version(bench, bench.needed("release")), {}, {}
    plain = now.run(_search, now.library(1000, HOUR), sentences := _sentences(bench, "reel")[:TIMED], {})
    present = [sentence for sentence, match in zip(sentences, plain["matches"], strict=True) if match] + THINGS
    searches = {
        "A search of 1,000 hours, all channels (s)": (sentences, {}),
        "The same, without the notes (s)": (sentences, {"channels": "picture,speech"}),
        "Every occurrence (s)": (sentences, {"all": True}),
        "A search for what many notes name (s)": (present, {}),
        "The last time of that (s)": (present, {"order": "last"}),
    }
    for column, version in {"0.2.0": release, "Now": now}.items():
        path, figures = version.library(1000, HOUR), {}
        for label, (asked, options) in searches.items():
            is_known = version is now and (asked, options) == (sentences, {})
            found = plain if is_known else version.run(_search, path, asked, options, PATIENCE)
            figures[label] = float(np.median(found["seconds"])) if found else f"over {PATIENCE}"
            if found and version is now:
                cut_off[label] = round(100 * np.mean(np.isinf(found["seconds"])))
        for label, figure in (figures | _clients(bench, version) | _steps_and_notes(bench, version)).items():
            rows.setdefault(label, {})[column] = figure
    for row in rows.values():
        if all(isinstance(row.get(column), float) for column in ("0.2.0", "Now")):
            row["Times as fast"] = row["0.2.0"] / row["Now"]
    usual, _, every, noted, last = searches
    for label, its_plain in (every, usual), (last, noted):
        rows[label]["Times its plain search"] = rows[label]["Now"] / rows[its_plain]["Now"]
        rows[label][f"Now over {PATIENCE} s (%)"] = cut_off[label]
    return rows


@table("Store")
def vector_stores(bench):
    """The picture's keys of 100 hours in each store, asked for the 80 best keys of 40 sentences, on one thread.

    Recall is the share of the true best ten among those. The other stores are tried with ever more effort, until
    theirs is within a point of ours. Times are processor time, and memory is what the process
    gains by opening the store and searching it. The stores are built once.
    """
    if not (find_spec("usearch") and find_spec("lancedb")):
        raise Lacking("it needs USearch and LanceDB")
    now, place, rows = Version(bench), bench.work / "simulated" / "stores", {}
    if not (place / "truths.npy").exists():
        folder, sentences = LibraryFolder(now.library(100, HOUR)), _sentences(bench, "reel")[:40]
        grounder = zero_shot(folder.encoder)
        keys = [grounder.keys(folder.pictures.features(entry))[1] for entry in folder.catalogue.ready()]
        queries = np.array([grounder.query_vector(text) for text in grounder.text.embed(sentences)], np.float32)
        counts, keys = list(map(len, keys)), np.concatenate(keys, dtype=np.float32)
        place.mkdir(exist_ok=True)
        arrays = {"keys": keys - keys.mean(0), "counts": counts, "queries": queries}
        for name, array in (arrays | {"truths": np.argsort(-queries @ keys.T)[:, :10]}).items():
            np.save(place / name, array)
    stores = {
        "Ours": ("ours", []),
        "USearch, a graph in 16 bits": ("graph", ["usearch", "numkong"]),
        "USearch, a scan in 8 bits": ("scan", ["usearch", "numkong"]),
        "LanceDB, IVF with RaBitQ": ("lance", ["lancedb", "pyarrow"]),
    }
    for label, (kind, packages) in stores.items():
        if not (built := place / f"{kind}.json").exists():
            built.write_text(json.dumps(now.run(_store, place, kind, None)))
        files = [file.locate() for package in packages for file in metadata.files(package)]
        rows[label] = now.run(_store, place, kind, rows["Ours"]["Recall (%)"] - 1 if rows else 0) | {
            "Building (s)": json.loads(built.read_text()),
            "Disk (MB)": sum(file.stat().st_size for file in (place / kind).rglob("*")) / 1e6,
            "Added to the install (MB)": sum(file.stat().st_size for file in files if file.exists()) / 1e6,
        }
    return rows


def _sentences(bench, name):
    return list(dict.fromkeys(row["text"] for row in bench.footage(name).labels))


def _search(path, sentences, options, patience=0):
    """One that takes more than `patience` seconds counts as endless. None if the first two do."""
    import signal
    import time
    from pathlib import Path

    import timespot

    library, results, seconds = timespot.Library(path), [], []
    for sentence in "a man is warming up", "someone opens the door":
        library.search(sentence, channels=options.get("channels"))
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for sentence in sentences:
        start = time.perf_counter()
        try:
            signal.alarm(patience)
            results.append(library.search(sentence, **options)[0])
            seconds.append(time.perf_counter() - start)
        except KeyboardInterrupt:
            seconds.append(float("inf"))
            if len(seconds) == 2 and not results:
                return None
    signal.alarm(0)
    return {
        "seconds": seconds,
        "matches": [first.match for first in results],
        "gigabytes": int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9,
    }


def _agreeing(path, sentences):
    """For each, whether a search begins as the grounder does on the whole of the video that has the best row."""
    folder, library = LibraryFolder(path), timespot.Library(path)
    grounder, entries = zero_shot(folder.encoder), folder.catalogue.ready()
    texts, best = grounder.text.embed(sentences), []
    queries = np.array([grounder.query_vector(text) for text in texts], np.float32)
    for entry in entries:
        video = grounder.prepare(folder.pictures.features(entry))
        best.append((video.rows @ queries[:, :-1].T - np.outer(video.bars, queries[:, -1])).max(0))
    for sentence, text, number in zip(sentences, texts, np.argmax(best, axis=0), strict=True):
        (answer,) = grounder.ground(grounder.prepare(folder.pictures.features(entries[number])), [text], 1)
        first = library.search(sentence, channels=PICTURE, literal=True)[0]
        yield first.video == entries[number].path and iou((first.start, first.end), answer.spans[0]) > 0.9


def _clients(bench, version):
    sentences, token = _sentences(bench, "activities") + _sentences(bench, "reel"), secrets.token_hex(16)

    def ask(sentence):
        body, start = json.dumps({"q": sentence}).encode(), time.monotonic()
        urlopen(
            Request(address, body, {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}),
            timeout=120,
        ).read()
        return time.monotonic() - start

    with tempfile.TemporaryDirectory(dir=bench.work, ignore_cleanup_errors=True) as scratch:
        library = version.copy(bench.footage("activities").library.path, Path(scratch, "library"))
        serve = command("serve", "--library", library, "--port", 0, "--token", token)
        serve += [] if version.source else ["--no-browser"]
        index = command("index", bench.sets / "reel", "--library", library, "--precision", "int8")
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "env": version.environment}
        processes = [subprocess.Popen(each, text=True, **options) for each in (serve, index)]
        try:
            address = f"{processes[0].stdout.readline().partition('?')[0].strip()}api/search"
            ask("a man is warming up")
            time.sleep(3)  # for the indexer to load its model
            until = time.monotonic() + CLIENT_SECONDS
            with ThreadPoolExecutor(CLIENTS) as pool:
                seconds = list(filter(None, pool.map(lambda each: time.monotonic() < until and ask(each), sentences)))
            if processes[1].poll() is not None:
                raise SystemExit("Indexing ended before the clients did.")
        finally:
            for process in processes:
                process.kill()
                process.communicate()
    median, slow = np.percentile(seconds, [50, 95]).tolist()
    return {"16 clients while indexing, the median (s)": median, "The same, the 95th percentile (s)": slow}


def _steps_and_notes(bench, version):
    footage, rng = bench.footage("glasses"), np.random.default_rng(0)
    source, labels = LibraryFolder(footage.library.path), sorted(footage.labels, key=lambda r: (r["video"], r["start"]))
    videos, texts = dict.fromkeys(row["video"] for row in labels), [row["text"] for row in labels]
    rows = np.concatenate([source.pictures.features(source.videos.named(video)).rows for video in videos])
    picked = np.linspace(0, len(rows) * STEPS / len(texts), 3 * HOUR).astype(int) % len(rows)
    steps = [f"{texts[n % len(texts)]}, round {n // len(texts) + 1}" for n in range(STEPS)]
    texts += _sentences(bench, "activities") + _sentences(bench, "reel")
    times = enumerate(rng.uniform(0, 3 * HOUR, NOTES).tolist())
    notes = [{"video": "long", "text": f"{texts[n % len(texts)]}, take {n}", "start": start} for n, start in times]
    with tempfile.TemporaryDirectory(dir=bench.work) as scratch:
        folder = LibraryFolder(Path(scratch, "made"))
        folder.start(source.encoder, 1.0)
        folder.tracks(PICTURE).write("long", rows[picked])
        folder.catalogue.record("/simulated/long.mp4", "long", 3 * HOUR, Stamp(0, 0), ready=True)
        return version.run(_place_and_import, version.copy(folder.path, Path(scratch, "library")), steps, notes)


def _place_and_import(path, steps, notes):
    from timeit import timeit

    import timespot

    library = timespot.Library(path)
    library.search("a man is warming up")
    return {
        "200 steps on three hours (s)": timeit(lambda: library.steps("long", steps), number=1),
        "The same steps a second time (s)": timeit(lambda: library.steps("long", steps), number=1),
        "Importing 10,000 notes (s)": timeit(lambda: library.import_notes(notes), number=1),
    }


def _store(place, kind, recall):
    """Without a `recall` to reach, it builds the store and gives the seconds. A search gives the keys' numbers."""
    import time
    from pathlib import Path

    import numpy as np
    import psutil

    from timespot.store.catalogue import Entry
    from timespot.store.derived.vectors import VectorIndex

    names, folder, count = ("keys", "counts", "queries", "truths"), Path(place, kind), 80
    keys, counts, queries, truths = (np.load(f"{place}/{name}.npy", "r") for name in names)
    folder.mkdir(exist_ok=True)

    def ours():
        numbers = np.split(np.arange(len(keys)), counts.cumsum()[:-1])
        index = VectorIndex(folder, lambda video: (numbers[video.id], keys[numbers[video.id]]), bool)
        index.build(videos := [Entry(n, "", f"v{n}", 0, 0, 0, True) for n in range(len(counts))], {}, verified=False)
        return lambda query, effort: [place.time for place in index.nearest(videos, {}, query, count)]

    def graph():
        from usearch.index import Index

        if recall is None:
            index = Index(ndim=keys.shape[1], metric="ip", dtype="f16")
            index.add(np.arange(len(keys)), np.array(keys), threads=1)
            index.save(folder / "graph")
        index = Index.restore(folder / "graph", view=True)

        def search(query, effort):
            index.expansion_search = count * effort
            return index.search(query, count, threads=1).keys

        return search

    def scan():
        from usearch.index import MetricKind, search

        def levels(values):
            return np.rint(values * (127 / np.quantile(np.abs(values[:2000]), 0.9999))).clip(-127, 127).astype("i1")

        if recall is None:
            np.save(folder / "levels", levels(keys))
        stored = np.load(folder / "levels.npy", "c")
        return lambda query, effort: search(stored, levels(query), count, MetricKind.IP, exact=True, threads=1).keys

    def lance():
        import lancedb
        import pyarrow as pa
        from lancedb.index import IvfRq

        padding = 0, -keys.shape[1] % 8  # RaBitQ needs whole bytes
        if recall is None:
            vectors = pa.FixedSizeListArray.from_arrays(
                np.pad(keys, ((0, 0), padding)).ravel(), sum(padding, keys.shape[1])
            )
            made = lancedb.connect(folder).create_table("keys", pa.table({"n": range(len(keys)), "vector": vectors}))
            made.create_index("vector", config=IvfRq(distance_type="dot"))
        table = lancedb.connect(folder).open_table("keys")

        def search(query, effort):
            asked = table.search(np.pad(query, padding)).distance_type("dot").select(["n", "_distance"]).limit(count)
            return asked.nprobes(effort).refine_factor(1).to_arrow()["n"].to_pylist()

        return search

    start, held = time.process_time(), psutil.Process().memory_info().rss
    search = {"ours": ours, "graph": graph, "scan": scan, "lance": lance}[kind]()
    if recall is None:
        return time.process_time() - start
    for effort in 1, 2, 3, 4, 6, 8, 12, 16, 24, 32:
        search(np.array(queries[0]), effort)
        start = time.process_time()
        answers = [search(np.array(query), effort) for query in queries]
        seconds = (time.process_time() - start) / len(queries)
        found = 100 * np.mean([np.isin(truth, answer) for truth, answer in zip(truths, answers, strict=True)])
        if found >= recall:
            break
    gained = psutil.Process().memory_info().rss - held
    return {"Recall (%)": float(found), "A query (ms)": 1000 * seconds, "Memory (MB)": gained / 1e6}
