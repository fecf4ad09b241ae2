//! The materials of MTL and FBX, as the programs that write them mean them.

use glam::{Vec2, Vec3};

use super::{FBX, try_load};
use crate::scene::{Finish, Material, Slot, Wrap};

fn image(width: u32, pixels: &[[u8; 4]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, pixels.len() as u32 / width);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(pixels.as_flattened()).unwrap();
    bytes
}

/// Loads the first file beside some images, and gives one part's colour and material, and the warnings.
fn loaded(files: &[(&str, &[u8])], part: usize) -> ([f32; 4], Material, Vec<String>) {
    let grey = |level: u8| [level, level, level, 255];
    // It rises by 50 levels a pixel to the right, and by 25 downwards.
    let ramp: Vec<_> =
        (0..300).map(|at| grey((at % 100).min(3) as u8 * 50 + (at / 100) as u8 * 25)).collect();
    let images = [
        ("pair.png", image(2, &[grey(51), grey(204)])),
        ("tile.png", image(1, &[[200, 100, 50, 128]])),
        ("normal map.png", image(1, &[[140, 120, 250, 255]])),
        ("ramp.png", image(100, &ramp)),
    ];
    let all: Vec<_> =
        files.iter().copied().chain(images.iter().map(|(name, bytes)| (*name, &bytes[..]))).collect();
    let (model, report) = try_load(&all);
    let part = model.unwrap().rest.skeleton().parts[part].clone();
    (part.color.unwrap(), part.material.unwrap(), report.warnings.into_iter().map(|it| it.message).collect())
}

fn with_warnings(header: &str, statements: &str) -> ([f32; 4], Material, Vec<String>) {
    let shape = b"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3\n";
    loaded(&[("a.obj", shape), ("a.mtl", format!("{header}\nnewmtl m\n{statements}\n").as_bytes())], 0)
}

fn mtl(statements: &str) -> ([f32; 4], Material) {
    let (color, material, warnings) = with_warnings("", statements);
    assert_eq!(warnings, [""; 0]);
    (color, material)
}

fn pixels(material: &Material, slot: Slot) -> &[[u8; 4]] {
    &material.map(slot).unwrap().picture.pixels
}

#[test]
fn blenders_numbers_come_back_as_its_shader_had_them() {
    let blenders = |statements| with_warnings("# Blender 4.2.1 MTL File: 'None'", statements);
    let brass =
        blenders("Ns 562.5\nKa 0.5 0.5 0.5\nKd 1 0.5 0\nKs 0.5 0.5 0.5\nKe 3 0 0\nNi 1.45\nd 1\nillum 3").1;
    let emit = Vec3::X * 3.0;
    assert_eq!(brass.finish, Finish { roughness: 0.25, metal: 0.5, ior: 1.45, emit, ..Finish::default() });
    assert_eq!(blenders("Ka 1 1 1\nillum 2").1.finish.metal, 0.0);

    let (color, mapped, _) = blenders(
        "Kd 0.8 0.8 0.8\nmap_Kd tile.png\nmap_Ns pair.png\nmap_refl tile.png\nmap_Bump -bm 0.5 normal map.png",
    );
    assert_eq!((color, mapped.finish.roughness, mapped.finish.metal), ([1.0; 4], 1.0, 1.0));
    assert_eq!(pixels(&mapped, Slot::RoughnessAndMetal), [[255, 51, 117, 255], [255, 204, 117, 255]]);
    assert_eq!(pixels(&mapped, Slot::Normals), [[140, 120, 250, 255]]);
    assert_eq!(mapped.map(Slot::Normals).unwrap().strength, 0.5);
}

#[test]
fn the_physical_keywords_win_over_phongs() {
    let finish = mtl("Ns 900\nKs 1 1 1\nPr 0.75\nPm 0.25\nPc 0.5\nPcr 0.125").1.finish;
    assert_eq!(
        finish,
        Finish { roughness: 0.75, metal: 0.25, coat: 0.5, coat_roughness: 0.125, ..Finish::default() }
    );
}

#[test]
fn illum_tells_matte_mirrors_and_glass() {
    assert_eq!(mtl("Ks 1 1 1\nillum 1").1.finish.specular, 0.0);
    let (color, mirror) = mtl("Kd 0 0 0\nKs 1 0.5 0.25\nillum 5");
    assert_eq!((color, mirror.finish.metal), ([1.0, 0.5, 0.25, 1.0], 1.0));
    let (color, Material { finish, .. }) = mtl("Kd 0 0 0\nTf 0.25 0.5 0.5\nNi 1.33\nillum 7");
    assert_eq!((color, finish.glass, finish.ior, finish.is_solid), ([0.5, 1.0, 1.0, 1.0], 1.0, 1.33, true));
    assert_eq!(["illum 0", "illum 0\nmap_Kd tile.png"].map(|it| mtl(it).1.unlit), [false, true]);
}

#[test]
fn each_program_has_its_own_word_for_opacity() {
    let maya = "illum 4\nNi 1\nTf";
    let cases = ["d 0.75\nTr 0.75", "Tr 0.25", "d -halo 0.75", &format!("{maya} 0.75 0.75 0.75")];
    assert_eq!(cases.map(|it| mtl(it).0[3]), [0.75; 4]);
    assert_eq!(["Tr 1", &format!("{maya} 1 1 1")].map(|it| mtl(it).0[3]), [1.0; 2]);
    for (cover, alphas) in
        [("tile.png", &[128][..]), ("pair.png", &[51, 204]), ("-imfchan b tile.png", &[50])]
    {
        let material = mtl(&format!("map_Kd tile.png\nmap_d {cover}")).1;
        assert_eq!(
            pixels(&material, Slot::Color),
            Vec::from_iter(alphas.iter().map(|&it| [200, 100, 50, it]))
        );
    }
}

#[test]
fn options_place_and_adjust_a_texture() {
    let material = mtl("map_Ke -blendu off -s 2 3 -o 0.25 0.5 0 -clamp on -mm 0.2 0.5 pair.png").1;
    let map = material.map(Slot::Emit).unwrap();
    // The file's (1, 1) goes to (2.25, 3.5), and v runs the other way in ours.
    assert_eq!(map.transform.transform_point2(Vec2::X), Vec2::new(2.25, -2.5));
    assert_eq!((map.wraps, material.finish.emit), ([Wrap::Clamp; 2], Vec3::ONE));
    assert_eq!(map.picture.pixels[1], [153, 153, 153, 255]);

    let twice = mtl("map_Pr -s 2 1 1 pair.png\nmap_Pm pair.png").1;
    let pairs = pixels(&twice, Slot::RoughnessAndMetal).iter().map(|pixel| [pixel[1], pixel[2]]);
    assert_eq!(Vec::from_iter(pairs), [[51, 51], [204, 51], [51, 204], [204, 204]]);
}

#[test]
fn heights_become_normals_that_lean_downhill() {
    let material = mtl("bump ramp.png -bm 2").1;
    // White is a hundredth of the width high, which here is one pixel.
    let expected = Vec3::new(-50.0 / 255.0, 25.0 / 255.0, 1.0).normalize();
    let [r, g, b, _] = pixels(&material, Slot::Normals)[101].map(|level| f32::from(level) / 127.5 - 1.0);
    assert!(Vec3::new(r, g, b).abs_diff_eq(expected, 0.005));
    assert_eq!(material.map(Slot::Normals).unwrap().strength, 2.0);
}

#[test]
fn what_a_used_material_loses_is_named() {
    let warnings =
        with_warnings("newmtl unused\ndecal a.png", "Ps 0\naniso 0.5\ndisp ramp.png\nmap_Ks -s x.png").2;
    assert_eq!(
        warnings,
        ["expected a number, but found `x.png`", "anisotropy is left out", "displacement is left out"]
    );
}

#[test]
fn fbx_has_emission_and_maps_with_their_places() {
    let colour = "P: \"DiffuseColor\", \"Color\", \"\", \"A\",0,0.5,1";
    let emission = "P: \"EmissiveColor\", \"Color\", \"\", \"A\",1,0.5,0\nP: \"EmissiveFactor\", \"Number\", \"\", \"A\",4";
    let texture = "Texture: 23, \"Texture::bumps\", \"\" {\nRelativeFilename: \"normal map.png\"\nProperties70: {\n\
                   P: \"Scaling\", \"Vector\", \"\", \"A\",2,2,1\nP: \"WrapModeU\", \"enum\", \"\", \"\",1\n}\n}\n";
    let text = FBX
        .replace(
            colour,
            &format!("{colour}\n{emission}\nP: \"ShininessExponent\", \"Number\", \"\", \"A\",25"),
        )
        .replace("\tDeformer: 30,", &format!("{texture}\tDeformer: 30,"))
        .replace("C: \"OP\",22,20,", "C: \"OP\",23,21, \"NormalMap\"\nC: \"OP\",22,20,");
    let (_, material, warnings) = loaded(&[("a.fbx", text.as_bytes())], 2);
    assert_eq!((material.finish.emit, warnings.len()), (Vec3::new(4.0, 2.0, 0.0), 0));
    assert!((material.finish.roughness - 0.5).abs() < 1e-6);
    let bumps = material.map(Slot::Normals).unwrap();
    assert_eq!(bumps.transform.transform_point2(Vec2::X), Vec2::new(2.0, -1.0));
    assert_eq!(bumps.wraps, [Wrap::Clamp, Wrap::Repeat]);
}
