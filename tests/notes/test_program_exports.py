"""What editors, transcribers and annotation programs export."""

import pytest

from support.notes import entry, filmed, read, saved, times_of

PREMIERE = "Marker Name\tDescription\tIn\tOut\tDuration\tMarker Type\t\n"
EDIT_INDEX = "#,Reel,V,C,Dur,Source In,Source Out,Record In,Record Out,Name,Source Start,Source FPS,Color,Notes\n"
MARKERS = {
    "walk.csv": PREMIERE + "Jig\tup\t00:00:05:02\t00:00:05:02\t00:00:00:00\tComment\t\n\tdown\t00:00:08:00\t00:00:10:00\t00:00:02:00\tComment\t\n",
    "walk.edl": "TITLE: Timeline 1\nFCM: NON-DROP FRAME\n\n001  001      V     C        01:00:05:02 01:00:05:03 01:00:05:02 01:00:05:03  \nup |C:ResolveColorBlue |M:Jig |D:1\n\n002  001      V     C        01:00:08:00 01:00:08:01 01:00:08:00 01:00:08:01  \ndown |C:ResolveColorRed |M:Marker 2 |D:50\n",
    "walk markers.csv": EDIT_INDEX + "1,,V1,,,07:00:00:00,07:00:00:01,01:00:05:02,01:00:05:03,Jig,07:00:00:00,25,Blue,up\n2,,V1,,,,,01:00:08:00,01:00:10:00,Marker 2,,25,Red,down\n",
    "walk.avid.txt": "Ann Lee\t01:00:05:02\tV1\tred\tJig: up\t1\nAnn Lee\t01:00:08:00\tTC1\tblue\tdown\t50\t\tblue\n",
    "walk.labels.txt": "5.080000\t5.080000\tJig: up\n\\\t100.000000\t900.000000\n8.000000\t10.000000\tdown\n",
    "walk.reaper.csv": "#,Name,Start,End,Length\nM1,Jig: up,0:05.080,,\nR1,down,0:08.000,0:10.000,0:02.000\n",
    "walk.audition.csv": "Name\tStart\tDuration\tTime Format\tType\tDescription\nJig\t0:05.080\t0:00.000\tdecimal\tCue\tup\nMarker 02\t0:08.000\t0:02.000\tdecimal\tCue\tdown\n",
    "walk.txt": "00:00:05:02 Jig: up\n00:00:08:00 - 00:00:10:00 down\n",
    "frames.csv": "video,start_frame,end_frame,text\nwalk,127,,Jig: up\nwalk,200,250,down\n",
}  # fmt: skip


@pytest.mark.parametrize("name", MARKERS)
def test_editors_markers(tmp_path, name):
    file = saved(tmp_path / name, MARKERS[name], "utf-16" if name == "walk.csv" else "utf-8")
    assert times_of(file, filmed(tmp_path)) == [(5.08, None, "Jig: up"), (8, 10, "down")]


BORIS = {
    "paired": "Observation id,Description,Source,Time offset (s),Media duration (s),FPS (frame/s),Subject,Behavior,Behavioral category,Behavior type,Start (s),Stop (s),Duration (s),Media file name,Comment start\n"
    + "day 1,sunny,player #1:walk.mp4,0,20,25,Rex,dig,play,STATE,1.500,6.000,4.500,walk.mp4,\n"
    + "day 1,sunny,player #1:walk.mp4,0,20,25,Fay,dig,play,STATE,2.000,4.000,2.000,walk.mp4,\n"
    + "day 1,sunny,player #1:walk.mp4,0,20,25,No focal subject,bark,,POINT,3.000,3.000,NA,walk.mp4,\n",
    "events": "Observation id,day 1\nMedia file(s)\nPlayer #1,walk.mp4\nDescription,sunny\nTime offset (s),0.0\n\n"
    + "Time,Media file path,Total length,FPS,Subject,Behavior,Behavioral category,Comment,Status\n"
    + "1.500,walk.mp4,20,25,Rex,dig,play,,START\n2.000,walk.mp4,20,25,Fay,dig,play,,START\n3.000,walk.mp4,20,25,,bark,,,POINT\n"
    + "4.000,walk.mp4,20,25,Fay,dig,play,,STOP\n6.000,walk.mp4,20,25,Rex,dig,play,tired,STOP\n",
}  # fmt: skip


@pytest.mark.parametrize("form", BORIS)
def test_boris_gives_a_note_for_each_behaviour(tmp_path, form):
    found = times_of(saved(tmp_path / "day 1.csv", BORIS[form]), entry(tmp_path / "walk.mp4"))
    assert found == [(1.5, 6, "Rex: dig"), (2, 4, "Fay: dig"), (3, None, "bark")]


@pytest.mark.parametrize(
    "times", ["00:00:01.500\t1.5\t00:00:04.000\t4.0\t00:00:02.500\t2.5", "00:00:01.500\t00:00:04.000\t00:00:02.500", "1.5\t4.0\t2.5"]
)  # fmt: skip
def test_elans_tab_delimited_text(tmp_path, times):
    assert read(tmp_path, "walk.txt", f'hands\t\t{times}\t"dig\nhands\tAnn\t{times}\tb\n') == [
        (1.5, 4, '"dig'),
        (1.5, 4, "b"),
    ]
