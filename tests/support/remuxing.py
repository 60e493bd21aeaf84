"""The same coded media in another file, as `ffmpeg -c copy` or a recorder writes them."""

from pathlib import Path

import av


def remux(source, target, *, title="retagged", options=None, sound_from=None, delay=0, speed=1):
    """The target may be the source. `delay` is seconds added to every time."""
    source, target = Path(source), Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".draft{target.suffix}")
    opened = av.open(str(source)), av.open(str(sound_from or source)), av.open(str(draft), "w", options=options)
    with opened[0] as picture, opened[1] as sound, opened[2] as out:
        out.metadata["title"] = title
        own = {each: out.add_stream_from_template(each) for each in (*picture.streams.video, *sound.streams.audio)}
        packets = [(packet, new) for old, new in own.items() for packet in old.container.demux(old) if packet.size]
        for packet, new in sorted(packets, key=lambda each: (each[0].dts or 0) * each[0].time_base):
            stamps = packet.pts, packet.pts if packet.dts is None else packet.dts
            packet.pts, packet.dts = (round(stamp / speed + delay / packet.time_base) for stamp in stamps)
            packet.stream = new
            out.mux(packet)
    return draft.replace(target)


def unfinished(whole, target, share):
    """The start of the file that a recorder writes, before it has gone back to say how long that is."""
    fragments = {"movflags": "frag_keyframe+empty_moov"}
    options = {".mkv": {"live": "1", "cluster_time_limit": "1000"}, ".mp4": fragments}.get(target.suffix)
    content = remux(whole, target, options=options).read_bytes()
    target.write_bytes(content[: int(share * len(content))])
    return target
