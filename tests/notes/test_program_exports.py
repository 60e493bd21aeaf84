"""What editors export."""

import pytest

from support.notes import filmed, saved, times_of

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
