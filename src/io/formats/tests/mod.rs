//! Small files of every kind, whole and broken, with results worked out by hand from the formats' definitions.

mod gltf_looks;
mod phong_looks;

use std::f64::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

use base64::Engine;
use glam::{DQuat, DVec3, Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use super::model::{ReadResult, Report, load};
use crate::base::Disk;
use crate::engines::rig::{Model, Pose, Skinning};
use crate::geometry::track::Repeat;

/// Loads the first of the files, which lie in one folder.
fn try_load(files: &[(&str, &[u8])]) -> (ReadResult<Model>, Report<'static>) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let mut report = Report::new(&Disk);
    (load(&folder.path().join(files[0].0), &mut report), report)
}

fn bvh(text: &str) -> Model {
    try_load(&[("a.bvh", text.as_bytes())]).0.unwrap()
}

fn refusal(name: &str, text: &str) -> String {
    let fault = try_load(&[(name, text.as_bytes())]).0.unwrap_err();
    assert!(fault.file.ends_with(name));
    format!("{}: {}", fault.place, fault.message)
}

fn at(model: &Model, time: f64) -> Pose {
    model.clips[0].sample(time, Repeat::Hold)
}

#[track_caller]
fn assert_at(pose: &Pose, joint: &str, expected: [f64; 3]) {
    let position = pose.position(pose.skeleton().named(joint)[0]);
    assert!(position.distance(expected.into()) < 1e-5, "{joint} is at {position}");
}

const ARM: &str = "HIERARCHY
ROOT rig:Upper Arm.L
{
  OFFSET 5 5 5
  CHANNELS 6 Zrotation Xrotation Yrotation Xposition Yposition Zposition
  JOINT fixed
  {
    OFFSET 0 1 0
    CHANNELS 0
    JOINT hand
    {
      OFFSET 0 1 0
      CHANNELS 3 Xrotation Zrotation Yrotation
      End Site { OFFSET 0 1 0 }
    }
  }
}
ROOT prop { OFFSET 7 0 0 CHANNELS 1 Yposition }
MOTION
Frames: 2
Frame Time: .5
0 0 0 0 0 0 90 90 0 1
90 90 0 1 2 3 0 0 0 3
";

#[test]
fn bvh_channels_apply_in_each_joints_own_order() {
    let shouted =
        ARM.replace("rotation", "ROTATION").replace("JOINT", "joint").replace("Frames: ", "frames\t:");
    let wrapped = ARM.replace("0 90 90", "0\n90 90").replace("3 0 0", "3\n0 0");
    let spaced = format!("\u{feff}{}", wrapped.replace('\n', " \r\n\r\n"));
    for text in [ARM.to_owned(), shouted.replace('\n', "\r"), spaced] {
        let model = bvh(&text);
        assert_at(&at(&model, 0.0), "hand_end", [-1.0, 2.0, 0.0]);
        assert_at(&at(&model, 0.5), "hand_end", [1.0, 2.0, 6.0]);
        assert_at(&at(&model, 0.25), "rig:Upper Arm.L", [0.5, 1.0, 1.5]);
        assert_at(&at(&model, 0.25), "prop", [7.0, 2.0, 0.0]);
        assert_at(&model.rest, "hand", [5.0, 7.0, 5.0]);
    }
}

#[test]
fn bvh_positions_are_added_only_where_bones_would_otherwise_vanish() {
    let file = |row| {
        let channels = "CHANNELS 3 Xposition Yposition Zposition";
        format!(
            "HIERARCHY ROOT a {{ OFFSET 0 9 0 {channels} JOINT b {{ OFFSET 2 0 0 {channels} }} }} MOTION Frames: 1 Frame Time: 1 {row}"
        )
    };
    assert_at(&at(&bvh(&file("0 1 0 2.1 0 0")), 0.0), "b", [2.1, 1.0, 0.0]);
    assert_at(&at(&bvh(&file("0 1 0 0.1 0 0")), 0.0), "b", [2.1, 10.0, 0.0]);
}

#[test]
fn bvh_faults_have_their_places() {
    for count in ["Frames: 9999999999", "Frames: 1"] {
        let (model, report) = try_load(&[("a.bvh", ARM.replace("Frames: 2", count).as_bytes())]);
        assert_eq!(model.unwrap().clips[0].duration, 0.5);
        assert_eq!(report.warnings[0].place, "line 20, column 9");
    }
    for (from, to, message) in [
        ("1 2 3", "1 nan 3", "line 23, column 11: expected a number, but found `nan`"),
        ("1 2 3", "1 2,5 3", "line 23, column 11: expected a number with a decimal point, but found `2,5`"),
        (
            "90 90 0 1\n",
            "90 90 0\n",
            "line 22, column 20: this row has 9 numbers, but the joints have 10 channels",
        ),
        ("0 3\n", "0 3 4\n", "line 23, column 23: this row has 11 numbers, but the joints have 10 channels"),
        (
            "Time: .5",
            "Time: 0",
            "line 21, column 13: expected the seconds between frames, more than 0, but found `0`",
        ),
        (
            "CHANNELS 0",
            "CHANNELS 1",
            "line 10, column 5: expected 1 channels, such as Xposition or Zrotation, but found `JOINT`",
        ),
    ] {
        assert_eq!(refusal("a.bvh", &ARM.replace(from, to)), message);
    }
}

#[test]
fn written_bvh_puts_every_joint_where_it_was() {
    let model = gltf(&bending_strip());
    let poses: Vec<Arc<Pose>> = (0..9).map(|step| Arc::new(at(&model, f64::from(step) / 4.0))).collect();
    for (source, poses) in [(&model, poses), (&bvh(ARM), vec![Arc::new(at(&bvh(ARM), 0.4))])] {
        let copy = bvh(&super::bvh::write(&poses, 0.25));
        for (step, pose) in poses.iter().enumerate() {
            for name in source.rest.skeleton().names() {
                let position = pose.position(pose.skeleton().named(name)[0]).to_array();
                assert_at(&at(&copy, step as f64 * 0.25), &name.replace(' ', "_"), position);
            }
        }
    }
}

/// Appends a buffer, a view and an accessor of floats, or of bytes if `component` is 5121.
fn add(document: &mut Value, kind: &str, component: u32, numbers: &[f64]) -> usize {
    let encode = |&number: &f64| {
        if component == 5121 { vec![number as u8] } else { (number as f32).to_le_bytes().into() }
    };
    let bytes: Vec<u8> = numbers.iter().flat_map(encode).collect();
    let width = match kind {
        "SCALAR" => 1,
        "MAT4" => 16,
        vector => vector[3..].parse().unwrap(),
    };
    let uri =
        format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&bytes));
    let buffer = append(document, "buffers", json!({"uri": uri, "byteLength": bytes.len()}));
    let view = append(document, "bufferViews", json!({"buffer": buffer, "byteLength": bytes.len()}));
    let count = numbers.len() / width;
    let accessor = json!({"bufferView": view, "type": kind, "componentType": component, "count": count});
    append(document, "accessors", accessor)
}

/// Gives the item's index.
fn append(document: &mut Value, list: &str, item: Value) -> usize {
    let items = document[list].as_array_mut().unwrap();
    items.push(item);
    items.len() - 1
}

/// A triangle whose tip follows a joint that turns a quarter about z in two seconds, under a root scaled by 2.
fn bending_strip() -> Value {
    let mut file = json!({"asset": {"version": "2.0"}, "buffers": [], "bufferViews": [], "accessors": []});
    let position = add(&mut file, "VEC3", 5126, &[0., 0., 0., 1., 0., 0., 0., 2., 0.]);
    let joints = add(&mut file, "VEC4", 5121, &[0., 9., 9., 9., 0., 0., 0., 0., 1., 0., 0., 0.]);
    let weights = add(&mut file, "VEC4", 5126, &[0.5, 0., 0., 0., 2., 0., 0., 0., 0.25, 0., 0., 0.]);
    let bind = |y: f64| glam::DMat4::from_translation(DVec3::Y * y).to_cols_array();
    let matrices = add(&mut file, "MAT4", 5126, &[bind(0.0), bind(-1.0)].concat());
    let times = add(&mut file, "SCALAR", 5126, &[0., 2.]);
    let turns = add(&mut file, "VEC4", 5126, &[0., 0., 0., 1., 0., 0., 0.7, 0.7]);
    file["meshes"] = json!([{"primitives": [{"attributes": {"POSITION": position, "JOINTS_0": joints, "WEIGHTS_0": weights}}]}]);
    file["skins"] = json!([{"joints": [2, 1], "inverseBindMatrices": matrices}]);
    file["nodes"] = json!([
        {"name": "strip", "mesh": 0, "skin": 0, "translation": [100, 0, 0]},
        {"name": "elbow", "translation": [0, 1, 0], "children": [3]},
        {"name": "base", "children": [1], "scale": [2, 2, 2]},
        {"name": "base", "translation": [0, 1, 0], "rotation": [1, 0, 0, 0]},
    ]);
    let channel = json!({"sampler": 0, "target": {"node": 1, "path": "rotation"}});
    file["animations"] = json!([{"channels": [channel], "samplers": [{"input": times, "output": turns}]}]);
    file
}

fn gltf(document: &Value) -> Model {
    try_load(&[("a.gltf", document.to_string().as_bytes())]).0.unwrap()
}

#[test]
fn a_gltf_skin_renormalises_its_weights_and_ignores_its_own_node() {
    let pose = at(&gltf(&bending_strip()), 2.0);
    assert_at(&pose, "base_1", [-2.0, 2.0, 0.0]);
    for skinning in [Skinning::Linear, Skinning::DualQuaternion, Skinning::Rigid] {
        let (mesh, transform) = pose.skeleton().parts[0].posed(&pose, skinning);
        for (position, expected) in mesh.positions.iter().zip([[0., 0., 0.], [2., 0., 0.], [-2., 2., 0.]]) {
            let position = transform.transform_point3(position.as_dvec3());
            assert!(position.distance(expected.into()) < 1e-5, "{skinning:?}");
        }
    }
}

#[test]
fn both_versions_of_vrm_give_the_same_roles() {
    let roles = |extensions: Value| {
        let mut file = bending_strip();
        file["extensions"] = extensions;
        gltf(&file).rest.skeleton().roles.clone()
    };
    let expected =
        [("hips".to_owned(), 1), ("leftThumbMetacarpal".to_owned(), 2), ("leftThumbProximal".to_owned(), 3)];
    let old = [("leftThumbIntermediate", 3), ("hips", 2), ("leftThumbProximal", 1), ("jaw", -1)];
    let old = old.map(|(bone, node)| json!({"bone": bone, "node": node}));
    assert_eq!(roles(json!({"VRM": {"humanoid": {"humanBones": old}}})), expected);
    let new =
        json!({"hips": {"node": 2}, "leftThumbMetacarpal": {"node": 1}, "leftThumbProximal": {"node": 3}});
    assert_eq!(roles(json!({"VRMC_vrm": {"humanoid": {"humanBones": new}}})), expected);
}

#[test]
fn gltf_cubic_tangents_are_per_second_and_rotations_come_out_unit() {
    let mut file = bending_strip();
    // x = t³ from 0 to 2 has slopes 0 and 12.
    let cubic = [9., 9., 9., 0., 0., 0., 0., 0., 0., 12., 0., 0., 8., 0., 0., 9., 9., 9.];
    let cubic = add(&mut file, "VEC3", 5126, &cubic);
    let (still, half) = ([0.0; 4], FRAC_1_SQRT_2);
    let turns = [still, [0., 0., 0., 1.], still, still, [0., 0., half, half], still].concat();
    let turns = add(&mut file, "VEC4", 5126, &turns);
    let sampler = |output: usize| json!({"input": 4, "output": output, "interpolation": "CUBICSPLINE"});
    let channel =
        |sampler: usize, path: &str| json!({"sampler": sampler, "target": {"node": 2, "path": path}});
    file["animations"][0] = json!({"samplers": [sampler(cubic), sampler(turns)], "channels": [channel(0, "translation"), channel(1, "rotation")]});
    let model = gltf(&file);
    assert_at(&at(&model, 0.5), "base", [0.125, 0.0, 0.0]);
    let middle = at(&model, 1.0).locals()[1].turn.rotation;
    assert!(middle.abs_diff_eq(DQuat::from_rotation_z(45f64.to_radians()), 1e-6));
}

#[test]
fn a_sparse_morph_target_needs_no_buffer_view() {
    let mut file = bending_strip();
    let (index, value) =
        (add(&mut file, "SCALAR", 5121, &[1.0]), add(&mut file, "VEC3", 5126, &[0.0, 0.0, 4.0]));
    let sparse = json!({"count": 1, "indices": {"bufferView": index, "componentType": 5121}, "values": {"bufferView": value}});
    let accessor = json!({"type": "VEC3", "componentType": 5126, "count": 3, "sparse": sparse});
    let target = append(&mut file, "accessors", accessor);
    file["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": target}]);
    file["meshes"][0]["weights"] = json!([0.25]);
    let rest = gltf(&file).rest;
    let mesh = rest.skeleton().parts[0].posed(&rest, Skinning::Linear).0;
    assert_eq!(mesh.positions, [Vec3::ZERO, Vec3::new(2.0, 0.0, 2.0), Vec3::new(0.0, 4.0, 0.0)]);
}

fn png(pixel: [u8; 4]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 1, 1);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(&pixel).unwrap();
    bytes
}

#[test]
fn gltf_alpha_modes_decide_what_shows() {
    let mut file = bending_strip();
    let colors = add(&mut file, "VEC4", 5121, &[255., 51., 0., 204.].repeat(3));
    file["accessors"][colors]["normalized"] = json!(true);
    file["meshes"][0]["primitives"][0]["attributes"]["COLOR_0"] = json!(colors);
    file["meshes"][0]["primitives"][0]["material"] = json!(0);
    (file["textures"], file["images"]) = (json!([{"source": 0}]), json!([{"uri": "my%20skin.png"}]));
    for (mode, cutoff, expected) in [
        ("OPAQUE", 0.5, (1.0, 255, 1.0)),
        ("BLEND", 0.5, (0.5, 100, 0.8)),
        ("MASK", 0.1, (1.0, 255, 1.0)),
        ("MASK", 0.3, (1.0, 0, 1.0)),
    ] {
        let paint = json!({"baseColorFactor": [1, 1, 1, 0.5], "baseColorTexture": {"index": 0}});
        file["materials"] =
            json!([{"alphaMode": mode, "alphaCutoff": cutoff, "pbrMetallicRoughness": paint}]);
        let (model, report) =
            try_load(&[("a.gltf", file.to_string().as_bytes()), ("my skin.png", &png([1, 2, 3, 100]))]);
        let part = model.unwrap().rest.skeleton().parts[0].clone();
        assert_eq!((part.color.unwrap()[3], report.paths.len()), (expected.0, 2));
        assert_eq!(part.material.unwrap().texture().unwrap().pixels, [[1, 2, 3, expected.1]]);
        assert_eq!(part.mesh.colors[0], Vec4::new(1.0, 0.2, 0.0, expected.2));
    }
}

#[test]
fn gltf_faults_have_their_places() {
    for (pointer, value, message) in [
        (
            "/nodes/3/translation",
            json!([1, 2]),
            "nodes[3].translation: expected a list of 3 numbers, but found [1,2]",
        ),
        ("/nodes/1/children", json!([3, 2]), "nodes[1]: it is its own child or ancestor"),
        ("/nodes/0/mesh", json!(7), "nodes[0].mesh: it refers to meshes[7], but there are 1, counted from 0"),
        (
            "/accessors/0/count",
            json!(4),
            "accessors[0]: its 4 elements end at byte 48, but their buffer view has only 36",
        ),
        (
            "/skins/0/joints",
            json!([2]),
            "skins[0].joints: a vertex follows joint 1, but there are 1, counted from 0",
        ),
        (
            "/buffers/0/uri",
            json!("https://example.invalid/a.bin"),
            "buffers[0].uri: only local files and data URIs are read, and not https://example.invalid/a.bin; put the file beside the model",
        ),
    ] {
        let mut file = bending_strip();
        *file.pointer_mut(pointer).unwrap() = value;
        assert_eq!(refusal("a.gltf", &file.to_string()), message);
    }
    let mut file = bending_strip();
    file["extensionsRequired"] = json!(["KHR_gaussian_splatting"]);
    assert!(refusal("a.gltf", &file.to_string()).contains("needs the extension KHR_gaussian_splatting"));
    assert_eq!(refusal("a.glb", "glTF\x02\0\0\0\x7f\0\0\0"), "byte 12: the file is cut short");
}

const TILES: &str = "mtllib my tiles.mtl
v 0 0 0\nv 2 0 0\nv 2 2 0\nv 1 1 0\nv 0 2 0 # a comment
vt 0.25 1\nvn 0 0 -3
usemtl Material #2
f 1/1 2/1 3/1 \\\n 4/1 5/1
usemtl missing
f -3//1 -4//1 -5//1
";

#[test]
fn obj_faces_are_grouped_by_material() {
    let library = b"newmtl Material #2\nKd 1 0.5 0\nd 0.25\nmap_Kd -s 1 1 1 C:\\art\\WOOD.png";
    let (model, report) =
        try_load(&[("a.OBJ", TILES.as_bytes()), ("my tiles.mtl", library), ("wood.png", &png([9; 4]))]);
    let rest = model.unwrap().rest;
    let [notched, plain] = &rest.skeleton().parts[..] else { panic!("not two parts") };
    let corners = |triangle: &[u32; 3]| triangle.map(|corner| notched.mesh.positions[corner as usize]);
    let area: f32 =
        notched.mesh.triangles.iter().map(corners).map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
    assert_eq!((area, notched.mesh.triangles.len(), notched.mesh.uvs[0]), (3.0, 3, Vec2::new(0.25, 0.0)));
    assert_eq!((notched.color, notched.mesh.normals[0]), (Some([1.0, 0.5, 0.0, 0.25]), Vec3::Z));
    assert!(notched.material.as_ref().unwrap().texture().is_some());
    assert_eq!((plain.color, plain.mesh.normals[0]), (None, Vec3::NEG_Z));
    assert_eq!(report.paths.len(), 3);
    assert_eq!(report.warnings[0].message, "no material is called `missing`");
    let message = "line 13, column 3: there is no `v` number 6: they count from 1, and there are 5 so far";
    assert_eq!(refusal("a.obj", &TILES.replace("-3//1", "6")), message);
}

/// Whatever loads must also play and draw.
#[test]
fn no_damage_to_a_file_causes_a_panic() {
    let survives = |name: &str, text: &str| {
        let Ok(model) = try_load(&[(name, text.as_bytes())]).0 else { return 0 };
        let pose =
            model.clips.first().map_or(model.rest.clone(), |clip| Arc::new(clip.sample(2.3, Repeat::Loop)));
        pose.skeleton().parts.iter().for_each(|part| drop(part.posed(&pose, Skinning::DualQuaternion)));
        1
    };
    for (name, text) in [("a.bvh", ARM), ("a.obj", TILES), ("a.gltf", &bending_strip().to_string())] {
        let (mut loaded, mut tried) = (0, 0);
        for (at, letter) in text.char_indices().filter(|(_, it)| name != "a.gltf" || it.is_ascii_digit()) {
            let (before, after) = (&text[..at], &text[at + letter.len_utf8()..]);
            for new in ["", "0", "3", "é", "-1", "4000000000"] {
                (loaded, tried) = (loaded + survives(name, &format!("{before}{new}{after}")), tried + 1);
            }
            survives(name, before);
        }
        assert!(0 < loaded && loaded < tried);
    }
}

const FBX: &str = include_str!("../../../../tests/samples/arm.fbx");

#[test]
fn fbx_paint_is_read_as_maya_and_max_write_it_and_can_be_replaced() {
    let image = include_bytes!("../../../../tests/images/rgb.png");
    let (model, report) = try_load(&[("a.fbx", FBX.as_bytes()), ("tile.png", image)]);
    assert_eq!(report.warnings, []);
    let [mut wood, glass] = [1, 2].map(|at| model.as_ref().unwrap().rest.skeleton().parts[at].clone());
    assert_eq!((wood.color, glass.color), (Some([1.0; 4]), Some([0.0, 0.5, 1.0, 0.75])));
    let corner = wood.mesh.positions.iter().position(|&position| position == Vec3::Y).unwrap();
    assert_eq!(wood.mesh.uvs[corner], Vec2::ZERO);

    // The texture's red would make blue paint black.
    wood.paint([0.0, 0.0, 1.0, 1.0]);
    assert_eq!(wood.color, Some([0.0, 0.0, 1.0, 1.0]));
    assert_eq!(wood.material.unwrap().texture().unwrap().pixels[0], [255; 4]);
}

#[test]
fn only_a_files_one_take_goes_on_past_its_stated_end() {
    // The keys of "spin" run from 1s to 2s, and it is said to end at 1.1s.
    let stale = FBX.replace("138558474000", "50804773800");
    let alone = stale.replace("\tC: \"OO\",51,44\n", "").replace("\tC: \"OO\",52,44\n", "");
    for (text, duration) in [(stale, 0.1), (alone, 1.0)] {
        let model = try_load(&[("a.fbx", text.as_bytes())]).0.unwrap();
        let spin = model.clips.iter().find(|clip| clip.name == "spin").unwrap();
        assert!((spin.duration - duration).abs() < 1e-9, "{}", spin.duration);
    }
}

#[test]
fn a_broken_fbx_names_the_place() {
    let cut = &FBX[..FBX.find("\tC: \"OO\",30").unwrap()];
    assert_eq!(refusal("a.fbx", cut), format!("line {}: the file is cut short", cut.lines().count()));
    let far = FBX.replace("0,3,0.5", "0,3,1e99");
    assert_eq!(refusal("a.fbx", &far), "mesh `sleeve`: point 2 is not at a finite place");
    let endless =
        FBX.replace("138558474000", "9000000000000000000").replace("92372316000", "9000000000000000000");
    assert!(refusal("a.fbx", &endless).starts_with("node `shoulder`: the model is too large"));
}

#[test]
fn gltf_instances_are_copies_within_their_node() {
    let mut file = bending_strip();
    let offsets = add(&mut file, "VEC3", 5126, &[0., 0., 1., 0., 0., 2.]);
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": offsets}}});
    file["nodes"][0] = json!({"mesh": 0, "scale": [3, 3, 3], "extensions": instancing});
    let rest = gltf(&file).rest;
    let depths = rest.skeleton().parts.iter().map(|part| part.posed(&rest, Skinning::Linear).1.translation.z);
    assert_eq!(depths.collect::<Vec<_>>(), [3.0, 6.0]);
}

#[test]
fn a_meshopt_count_that_lies_is_refused() {
    let mut file = bending_strip();
    for (count, reason) in [(4_000_000_000_u32, "too large"), (1000, "do not unpack")] {
        let packing =
            json!({"buffer": 0, "byteLength": 36, "byteStride": 12, "count": count, "mode": "ATTRIBUTES"});
        file["bufferViews"][0]["extensions"] = json!({"EXT_meshopt_compression": packing});
        assert!(refusal("a.gltf", &file.to_string()).contains(reason));
    }
}
