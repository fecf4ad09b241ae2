//! Marker files as people and capture systems lay them out.

use crate::folder::{Ended, Folder};

/// Asks about `take`, and about `first` and `last`, its markers' places at each end.
fn ask(file: &str, questions: &str) -> Ended {
    let folder = Folder::with(
        "take = load(\"t.csv\"); first = positions(take, 0s); last = positions(take, take.duration)",
    );
    folder.write("t.csv", file);
    let ended = folder.anim(&format!("eval a.anim {questions}"));
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    Ended { out: one_line(&ended.out), err: one_line(&ended.err), ..ended }
}

#[track_caller]
fn reads(file: &str, questions: &str, answers: &str) {
    let ended = ask(file, questions);
    assert_eq!((&*ended.out, &*ended.err), (answers, ""), "{file}");
}

#[test]
fn the_unit_of_time_counts_however_it_is_stated() {
    for (top, tick) in [
        ("time,@", "2"),
        ("time,@\n-,-,-,-", "2"),
        ("Time (Seconds),@", "2"),
        ("Time [msec],@", "2000"),
        ("TIME (MS),@", "2000"),
        ("time_ms,@", "2000"),
        ("TimeMs,@", "2000"),
        ("t/ms,@", "2000"),
        ("Time in milliseconds,@", "2000"),
        ("Time（ms）,@", "2000"),
        ("millis,@", "2000"),
        ("Time (µs),@", "2e6"),
        ("timestamp_us,@", "2e6"),
        ("time,@\n[μs],mm,mm,mm", "2e6"),
        ("time,a,,\nms,X,Y,Z", "2000"),
        ("ms,mm,mm,mm\ntime,@", "2000"),
        ("Time units: ms\ntime,@", "2000"),
        ("Time,12:30\nTime (ms),@", "2000"),
        ("frame (60 fps),@", "120"),
        ("Time (frames at 60 Hz),@", "120"),
        ("Frame rate: 60\ntime,@\nframes,m,m,m", "120"),
        ("Filter frequency,6\nSampling rate (Hz),60\nFrame#,@", "120"),
        ("Walk 3 at 12.5 fps\nframe,@", "25"),
        ("240.000,Hz\n,a,,\nField #,X,Y,Z", "480"),
        ("Capture Frame Rate,240,Export Frame Rate,60\nFrame,@", "120"),
    ] {
        let file = format!("{}\n0,1,2,3\n{tick},4,5,6\n", top.replace('@', "a.x,a.y,a.z"));
        reads(&file, "take.duration take.names last", "2 [\"a\"] [(4, 5, 6)]");
    }
}

#[test]
fn a_time_in_doubt_gets_a_message() {
    for (top, status, words) in [
        ("time (ticks),@", 1, "`ticks` is not a unit of time"),
        ("time,@\nm,m,m,m", 1, "`m` is not a unit of time"),
        ("time (frames),@", 1, "`Frame rate: 120`"),
        ("Cutoff,6 Hz\nframe,@", 1, "the frames have no rate"),
        ("30 fps\n60 fps\nframe,@", 1, "two rates"),
        ("timestamp,@", 1, "no column is headed `time`"),
        ("time (ms),@\ns,m,m,m", 0, "headed `ms`, but has `s` below"),
    ] {
        ask(&format!("{}\n0,1,2,3\n", top.replace('@', "a.x,a.y,a.z")), "take").exits(status, words);
    }
}

#[test]
fn lengths_keep_the_files_unit_and_are_never_mixed() {
    reads("time,a_x_mm,a_y_mm,a.z (millimetres)\n0,10,20,30", "take.names first", "[\"a\"] [(10, 20, 30)]");
    reads("time,M,,,foot,,\n,X,Y,Z,X,Y,Z\n0,1,2,3,4,5,6", "first", "[(1, 2, 3), (4, 5, 6)]");
    for top in [
        "time,a.x (mm),a.y (mm),a.z (mm),b.x (m),b.y (m),b.z (cm)",
        "time,a.x,a.y,a.z,b.x,b.y,b.z\ns,mm,mm,mm,metres,metres,cm",
        ",a (mm),,,b (m),,\ntime,X,Y,Z,X,Y,Z [cm]",
    ] {
        let ended = ask(&format!("{top}\n0,10,20,30,1,2,3"), "take.names first");
        let ended = ended.exits(0, "column 5: this column is in `m").exits(0, "converted to `mm`");
        assert_eq!(ended.out, "[\"a\", \"b\"] [(10, 20, 30), (1000, 2000, 30)]");
    }
    ask("time,a.x (px),a.y (px),a.z (m)\n0,1,2,3", "take").exits(0, "cannot be converted");
}

#[test]
fn thousands_are_told_from_decimals_by_the_other_numbers() {
    for (rows, first) in [
        (",|0,\"12,345\",0.5,\"1,234,567\"", "12345, 0.5, 1234567"),
        (",|0, \"12,345\", \"0,5\", 1", "12.345, 0.5, 1"),
        (",|0,12.345,1,\"1 234\"", "12.345, 1, 1234"),
        (";|0;12.345;1;2\n0,5;1;1;1", "12345, 1, 2"),
        (";|0;12,345;1;2", "12.345, 1, 2"),
        (";|0;12.345;1'234.5;−2", "12.345, 1234.5, -2"),
        (";|0;12.345;1;2\n0,5;0.25;1;1", "12.345, 1, 2"),
        ("\t|0\t1,23,456.5\t1\u{202f}000\t-1,000", "123456.5, 1000, -1000"),
    ] {
        let (separator, rows) = rows.split_once('|').unwrap();
        reads(
            &format!("{}\n{rows}\n", "time|a.x|a.y|a.z".replace('|', separator)),
            "first",
            &format!("[({first})]"),
        );
    }
    ask("time,a.x,a.y,a.z\n0,1,\"4,500\",2", "take")
        .exits(1, "line 2, column 3: `4,500` could be 4.5 or 4500");
    ask("time;a.x;a.y;a.z\n0;1;4.500;2", "take").exits(0, "is read as a decimal");
    for cell in ["1 2", "1.2.3", "12,34.5", "--1", "1e999"] {
        ask(&format!("time;a.x;a.y;a.z\n0;{cell};0;0"), "take").exits(1, "is not a number");
    }
}

#[test]
fn what_c_libraries_print_for_no_number_is_a_gap() {
    for cell in ["-1.#IND00", "1.#QNAN", "-nan(ind)", "1.#INF", "-1.#J", "-nan"] {
        reads(&format!("time,a.x,a.y,a.z\n0,1,2,3\n1,{cell},2,3\n"), "count(first) count(last)", "1 0");
    }
}

#[test]
fn a_broken_row_is_named() {
    for (rows, status, words) in [
        ("\n\n1,2,5,3,4\n", 1, "line 5, column 5: this row has 5 cells, but there are 4 headings"),
        ("1,2,3,4,slipped\n", 0, "line 3, column 5: this row has more cells"),
        ("1,2,3", 0, "line 3: this row is cut short"),
        ("1,2,3,", 0, "line 3: this row is cut short"),
        ("1", 0, "line 3: this row is cut short"),
        ("1,2\n2,1,1,1\n", 0, "line 3: this row is cut short"),
        ("1,2,3,\"4\n2,1,1,1\n", 1, "line 3: a quote on this line is never closed"),
    ] {
        ask(&format!("time,a.x,a.y,a.z\n0,1,2,3\n{rows}"), "take").exits(status, words);
    }
    reads("time,a.x,a.y,a.z,\n0,1,2,3,\"two\nlines\"\n1\n2,4,5,6,,,\n\x1a", "last", "[(4, 5, 6)]");
}

#[test]
fn motive_gives_the_positions_that_were_seen() {
    let file = "Format Version,1.23,Take Name,hop,Export Frame Rate,50.000000,Total Exported Frames,2,Coordinate Space,Global

,Type,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Rigid Body Marker,Rigid Body Marker,Rigid Body Marker,Marker,Marker,Marker,Marker
,Name,Bat,Bat,Bat,Bat,Bat,Bat,Bat,Bat,Bat:Tip,Bat:Tip,Bat:Tip,Bat:Tip,Bat:Tip,Bat:Tip,Bat:Tip
,ID,7,7,7,7,7,7,7,7,A1,A1,A1,B1,B1,B1,B1
,,Rotation,Rotation,Rotation,Rotation,Position,Position,Position,Mean Marker Error,Position,Position,Position,Position,Position,Position,Size
Frame,Time (Seconds),X,Y,Z,W,X,Y,Z,,X,Y,Z,X,Y,Z,
0,0.00,0,0,0,1,1,2,3,0.1,9,9,9,4,5,6,0.01
1,0.02,0,0,0,1,1,2,4,0.1,9,9,9,,,,
";
    let answers = "[\"Bat\", \"Bat:Tip\"] 0.02 [(1, 2, 3), (4, 5, 6)] [(1, 2, 4)]";
    let unlabelled = file.replace(",Type,", ",,").replace(",Name,", ",,").replace(",ID,", ",,");
    for file in [file, &unlabelled] {
        reads(file, "take.names take.duration first last", answers);
    }
    ask(&file.replace("Frames,2", "Frames,9"), "take").exits(0, "it says 9 frames, but has only 2 rows");
    let local = file.replace("Global", "Local").replace("Rigid Body", "Bone");
    assert_eq!(ask(&local, "take.names").exits(0, "the bones are left out").out, "[\"Bat:Tip\"]");
}

#[test]
fn vicon_gives_its_section_of_trajectories() {
    let plates =
        "Devices\n1000\n,,Plate - Force,,\nFrame,Sub Frame,Fx,Fy,Fz\n,,N,N,N\n1,0,7,7,7\n1,1,7,7,7\n\n";
    let markers = "Trajectories\n200\n,,Jo:LTOE,,,Jo:RTOE,,,\nFrame,Sub Frame,X,Y,Z,X,Y,Z\n,,mm,mm,mm,mm,mm,mm\n\
                   41,0,1,2,3,4,5,6\n141,0,,,,7,8,9\n\n";
    for file in [markers.to_owned(), [plates, markers].concat(), [markers, plates].concat()] {
        reads(&file, "take.names take.duration last", "[\"Jo:LTOE\", \"Jo:RTOE\"] 0.5 [(7, 8, 9)]");
    }
}

#[test]
fn qualisys_needs_no_headings_or_times_and_hides_markers_at_the_origin() {
    let titles = "NO_OF_FRAMES|2\nNO_OF_MARKERS|2\nFREQUENCY|4\nANALOG_FREQUENCY|1000\n\
                  TIME_STAMP|2020-01-02, 10:00:00|5.5\nMARKER_NAMES|Box|Boy\nTRAJECTORY_TYPES|Measured|Mixed\n";
    let headings = "Box X|Box Y|Box Z|Boy X|Boy Y|Boy Z|\n";
    let (bare, timed) = ("1|2|3|4|5|6\n0.000|0.000|0.000|7|8|9\n", "1|0|1|2|3|4|5|6\n2|0.25|0|0|0|7|8|9\n");
    for rest in [bare, timed, &format!("{headings}{bare}"), &format!("Frame|Time|{headings}{timed}")] {
        let file = format!("{titles}{rest}").replace('|', "\t");
        reads(&file, "take.names take.duration last", "[\"Box\", \"Boy\"] 0.25 [(7, 8, 9)]");
    }
}

#[test]
fn a_rate_or_a_unit_in_a_title_is_read_whole() {
    let folder = Folder::with("");
    let duration = |title: &str, clock: &str| {
        folder.write("a.csv", format!("{title}\n{clock},a.x,a.y,a.z\n0,1,2,3\n30,1,2,3\n"));
        folder.anim("eval a.csv markers.duration")
    };
    for (title, clock, seconds) in [
        ("Frame rate: 30000/1001", "frame", 1.001),
        ("", "frame (24000 / 1001 fps)", 1.25125),
        ("Frame rate: 1 200", "frame", 0.025),
        ("Time in milliseconds", "time", 0.03),
        ("Units: mm and ms", "time", 0.03),
        ("Units: mm", "time", 30.0),
    ] {
        let found: f64 = duration(title, clock).succeeds().out.trim().parse().unwrap();
        assert!((found - seconds).abs() < 1e-9, "{title} {clock}: {found}");
    }
    duration("Frame rate: 1/120", "frame").exits(1, "no rate");
}

#[test]
fn a_cell_too_many_shows_though_the_row_ends_in_a_gap() {
    let folder = Folder::with("");
    folder.write("a.csv", "time,a.x,a.y,a.z\n0,1,2,3\n1,1,5,2,\n");
    folder.anim("check a.csv").exits(0, "has 5 cells, and others have 4");
    folder.write("a.csv", "time,a.x,a.y,a.z\n0,1,2,3,\n1,1,5,2,\n");
    assert!(!folder.anim("check a.csv").succeeds().err.contains("warning"));
}
