//! What the usual marker sets call the places on a body.

use std::collections::BTreeMap;

use super::{Markers, Trajectory};

/// Labels in small letters, without punctuation, the likeliest first. `*` stands for the side. They are those of Plug-in
/// Gait and CMU, Helen Hayes, CAST and IOR, Motive, Xsens, OpenSim's examples, OpenCap and OpenPose.
pub(super) type Labels = &'static [&'static str];

pub(super) const PELVIS_FRONT: Labels =
    &["*asi", "*asis", "*ias", "*fwt", "waist*front", "*eias", "*eas", "*as1"];
pub(super) const PELVIS_BACK: Labels = &["*psi", "*psis", "*ips", "*bwt", "waist*back", "*eps", "*ps1"];
pub(super) const SACRUM: Labels = &["sacr", "sacrum", "sacral", "vsacral", "vsac", "s2"];
pub(super) const HIP: Labels = &["*hjc", "*fep", "*hipcenter", "*hipjc"];
/// At the joint, or beside it.
pub(super) const NEAR_HIP: Labels = &["*hip", "*upleg", "*ftc", "*gt", "*troch", "*greatertrochanter"];
pub(super) const HEEL: Labels = &["*hee", "*heel", "*cal", "*calc", "*calca", "*fcc", "*heelfoot"];
pub(super) const TOE: Labels = &["*toe", "*toetip", "*mt2", "*fm2", "*toebase"];
pub(super) const TOE_INSIDE: Labels =
    &["*mt1", "*fm1", "*toein", "*toemed", "*bigtoe", "*firstmetatarsal", "*footmed"];
pub(super) const TOE_OUTSIDE: Labels =
    &["*mt5", "*fm5", "*toeout", "*toelat", "*smalltoe", "*5meta", "*fifthmetatarsal", "*footlat", "*met"];
pub(super) const SHOULDER: Labels = &[
    "*sho",
    "*shoulder",
    "*acr",
    "*acromium",
    "*acromion",
    "*shouldertop",
    "*saj",
    "*cas",
    "*ac",
    "*should",
];
pub(super) const HEAD_FRONT: Labels = &["*fhd", "*hdf", "*fronthead", "*fhead"];
pub(super) const HEAD_BACK: Labels = &["*bhd", "*hdb", "*backhead", "*bhead"];
pub(super) const NECK: Labels = &["c7", "cv7", "neck", "backtop"];

/// A joint's own centre, and the markers on its outer and inner sides.
pub(super) struct Around {
    pub centre: Labels,
    pub outer: Labels,
    pub inner: Labels,
}

pub(super) const KNEE: Around = Around {
    centre: &["*kjc", "*feo", "*kneejoint"],
    outer: &[
        "*kne",
        "*knee",
        "*kneelat",
        "*kneelateral",
        "*kneeout",
        "*lfc",
        "*fle",
        "*lkn",
        "*knel",
        "*knjntln",
        "*kneelatepicondyle",
    ],
    inner: &[
        "*knm",
        "*mknee",
        "*kneemed",
        "*kneemedial",
        "*mfc",
        "*fme",
        "*mkn",
        "*knem",
        "*kneemedepicondyle",
    ],
};
pub(super) const ANKLE: Around = Around {
    centre: &["*ajc", "*tio", "*anklejoint"],
    outer: &[
        "*ank",
        "*ankle",
        "*anklelat",
        "*anklelateral",
        "*ankleout",
        "*lmal",
        "*fal",
        "*lma",
        "*mall",
        "*ankl",
        "*latmalleolus",
    ],
    inner: &["*med", "*mankle", "*anklemed", "*anklemedial", "*mmal", "*tam", "*ankm", "*medmalleolus"],
};
pub(super) const ELBOW: Around = Around {
    centre: &["*ejc", "*huo"],
    outer: &["*elb", "*elbow", "*elbowout", "*lelbow", "*lel", "*hle", "*epilat", "*armlatepicondyle"],
    inner: &["*melbow", "*elbowmedial", "*mel", "*hme", "*epimed", "*armmedepicondyle"],
};
pub(super) const WRIST: Around = Around {
    centre: &["*wjc", "*rao"],
    outer: &[
        "*wra",
        "*wristlat",
        "*wristin",
        "*lwrist",
        "*faradius",
        "*rsp",
        "*wristrad",
        "*wristthumb",
        "*radialstyloid",
        "*wrist",
        "*wri",
    ],
    inner: &[
        "*wrb",
        "*wristmed",
        "*wristout",
        "*mwrist",
        "*faulna",
        "*usp",
        "*uhe",
        "*wristuln",
        "*wristpinky",
        "*ulnarstyloid",
    ],
};

/// One performer's markers that are seen often enough to follow, by their labels.
pub(super) struct Landmarks<'a>(BTreeMap<String, &'a Trajectory>);

fn times_seen(trajectory: &Trajectory) -> usize {
    trajectory.places.iter().flatten().count()
}

impl<'a> Landmarks<'a> {
    /// For each performer, whose name stands before a colon, in the file's order.
    pub fn of(markers: &'a Markers) -> Vec<Landmarks<'a>> {
        let most = markers.trajectories.iter().map(times_seen).max().unwrap_or(0);
        let (mut performers, mut all) = (BTreeMap::new(), Vec::new());
        for trajectory in markers.trajectories.iter().filter(|it| 3 * times_seen(it) > most) {
            let (performer, label) = trajectory.name.rsplit_once(':').unwrap_or(("", &trajectory.name));
            let index = *performers.entry(performer).or_insert_with(|| {
                all.push(Landmarks(BTreeMap::new()));
                all.len() - 1
            });
            // OpenCap adds `_study`, Xsens a `p`, and Motive a name and `_`.
            let label = label.trim_end_matches("_study");
            let label =
                label.strip_prefix('p').filter(|it| it.starts_with(char::is_uppercase)).unwrap_or(label);
            for label in
                [Some(label), label.split_once('_').map(|it| it.1), label.rsplit_once('_').map(|it| it.1)]
                    .into_iter()
                    .flatten()
            {
                let plain = label.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
                all[index].0.entry(plain).or_insert(trajectory);
            }
        }
        all
    }

    /// Side 0 is the left.
    pub fn find(&self, labels: Labels, side: usize) -> Option<&'a Trajectory> {
        let spellings = [["l", "left"], ["r", "right"]][side];
        let mut names = labels.iter().flat_map(|label| spellings.map(|side| label.replace('*', side)));
        names.find_map(|name| self.0.get(&name).copied())
    }
}
