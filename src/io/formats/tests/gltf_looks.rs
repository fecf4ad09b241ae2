//! glTF's materials, tangents and lights, with results worked out from the specification and its extensions.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use super::{add, at, bending_strip, gltf, png, refusal, try_load};
use crate::engines::rig::{Model, Part, Shining, Skinning};
use crate::geometry::shapes::{Solid, sliced};
use crate::scene::{Finish, Lamp, Slot, Wrap};

/// The strip with normals, tangents along y, three sets of texture coordinates that all lie at (n, n), and a texture.
fn dressed(material: Value) -> Value {
    let mut file = bending_strip();
    let mut attribute = |name: &str, kind: &str, each: &[f64]| {
        let accessor = add(&mut file, kind, 5126, &each.repeat(3));
        file["meshes"][0]["primitives"][0]["attributes"][name] = json!(accessor);
    };
    attribute("NORMAL", "VEC3", &[0., 0., 1.]);
    attribute("TANGENT", "VEC4", &[0., 1., 0., -1.]);
    (0..3).for_each(|set| attribute(&format!("TEXCOORD_{set}"), "VEC2", &[f64::from(set); 2]));
    file["meshes"][0]["primitives"][0]["material"] = json!(0);
    file["samplers"] = json!([{"wrapS": 33071, "wrapT": 33648, "magFilter": 9728}]);
    file["textures"] = json!([{"source": 0}, {"source": 0, "sampler": 0}]);
    (file["images"], file["materials"]) = (json!([{"uri": "a.png"}]), json!([material]));
    file
}

fn loaded(file: &Value) -> (Model, Vec<String>) {
    let (model, report) =
        try_load(&[("a.gltf", file.to_string().as_bytes()), ("a.png", &png([10, 20, 30, 102]))]);
    (model.unwrap(), report.warnings.into_iter().map(|warning| warning.message).collect())
}

fn part(material: Value) -> Part {
    let (model, warnings) = loaded(&dressed(material));
    assert_eq!(warnings, [""; 0]);
    model.rest.skeleton().parts[0].clone()
}

#[test]
fn no_material_is_rough_white_metal_with_one_side() {
    let part = gltf(&bending_strip()).rest.skeleton().parts[0].clone();
    let material = part.material.unwrap();
    assert_eq!((part.color, material.is_one_sided), (Some([1.0; 4]), true));
    assert_eq!(material.finish, Finish { roughness: 1.0, metal: 1.0, ..Finish::default() });
}

#[test]
fn the_extensions_give_the_finish() {
    let finish = |thickness: f64| {
        let extensions = json!({
            "KHR_materials_emissive_strength": {"emissiveStrength": 4},
            "KHR_materials_specular": {"specularFactor": 0.5, "specularColorFactor": [2, 1, 0]},
            "KHR_materials_ior": {"ior": 1.25},
            "KHR_materials_transmission": {"transmissionFactor": 0.75},
            "KHR_materials_volume": {"thicknessFactor": thickness, "attenuationDistance": 2, "attenuationColor": [1, 0.5, 0.25]},
            "KHR_materials_clearcoat": {"clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.125},
        });
        part(json!({"emissiveFactor": [1, 0.5, 0], "extensions": extensions})).material.unwrap().finish
    };
    let (solid, sheet) = (finish(0.1), finish(0.0));
    assert_eq!((solid.emit, solid.specular_color), (Vec3::new(4.0, 2.0, 0.0), Vec3::new(2.0, 1.0, 0.0)));
    assert_eq!(
        [solid.specular, solid.ior, solid.glass, solid.coat, solid.coat_roughness],
        [0.5, 1.25, 0.75, 1.0, 0.125]
    );
    assert!((-2.0 * solid.absorption).map(libm::expf).abs_diff_eq(Vec3::new(1.0, 0.5, 0.25), 1e-6));
    assert_eq!((solid.is_solid, sheet.is_solid, sheet.absorption), (true, false, Vec3::ZERO));
}

#[test]
fn each_map_has_its_own_sampler_coordinates_and_transform() {
    let placing = json!({"offset": [3, 4], "rotation": FRAC_PI_2, "scale": [2, 5], "texCoord": 1});
    let part = part(json!({
        "pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "texCoord": 2}},
        "normalTexture": {"index": 1, "scale": -2, "extensions": {"KHR_texture_transform": placing}},
        "occlusionTexture": {"index": 0, "texCoord": 2, "strength": 0.25},
    }));
    let material = part.material.unwrap();
    let [paint, bumps, shade] =
        [Slot::Color, Slot::Normals, Slot::Occlusion].map(|it| material.map(it).unwrap());
    assert_eq!((part.mesh.uvs[0], part.mesh.second_uvs[0]), (Vec2::splat(2.0), Vec2::ONE));
    assert_eq!([paint, bumps, shade].map(|map| map.is_on_second_uvs), [false, true, false]);
    assert_eq!((paint.wraps, paint.is_blocky), ([Wrap::Repeat; 2], false));
    assert_eq!((bumps.wraps, bumps.is_blocky), ([Wrap::Clamp, Wrap::Mirror], true));
    assert_eq!((bumps.strength, shade.strength), (-2.0, 0.25));
    // The extension's matrix takes u to (cos, -sin), and v to (sin, cos).
    assert!(bumps.transform.transform_point2(Vec2::ONE).abs_diff_eq(Vec2::new(3.0 + 5.0, 4.0 - 2.0), 1e-5));
}

#[test]
fn a_third_set_of_coordinates_is_one_too_many() {
    let on = |set: usize| json!({"index": 0, "texCoord": set});
    let material = json!({"normalTexture": on(0), "emissiveTexture": on(1), "occlusionTexture": on(2)});
    let (model, warnings) = loaded(&dressed(material));
    assert_eq!(warnings, ["a texture is left out: a material can go by only two sets of coordinates"]);
    assert_eq!(model.rest.skeleton().parts[0].material.as_ref().unwrap().maps.len(), 2);
}

#[test]
fn specular_and_glossiness_keep_their_meaning() {
    let glossy = json!({"specularFactor": [1, 0.5, 0], "glossinessFactor": 0.5, "specularGlossinessTexture": {"index": 0}});
    let material =
        part(json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": glossy}})).material.unwrap();
    let Finish { ior, specular_color, metal, roughness, .. } = material.finish;
    let head_on = ((ior - 1.0) / (ior + 1.0)) * ((ior - 1.0) / (ior + 1.0)) * specular_color;
    assert!(head_on.abs_diff_eq(Vec3::new(1.0, 0.5, 0.0), 1e-3) && metal == 0.0);
    let pixel = |slot| material.map(slot).unwrap().picture.pixels[0];
    assert_eq!(pixel(Slot::SpecularColor), [10, 20, 30, 255]);
    assert!(
        (roughness * f32::from(pixel(Slot::RoughnessAndMetal)[1]) / 255.0 - (1.0 - 0.5 * 0.4)).abs() < 0.004
    );
}

#[test]
fn tangents_follow_skins_morphs_mirrors_and_cuts() {
    let mut file = dressed(json!({"normalTexture": {"index": 0}}));
    let model = loaded(&file).0;
    let strip = &model.rest.skeleton().parts[0];
    let tip = |mesh: &crate::geometry::Mesh| mesh.tangents[2];
    let bent = strip.posed(&at(&model, 2.0), Skinning::Linear).0;
    assert!(tip(&bent).abs_diff_eq(Vec4::new(-1.0, 0.0, 0.0, -1.0), 1e-5));
    // The bitangent, which is x here, must be mirrored with the surface.
    let mirrored = (*strip.mesh).clone().transformed(DAffine3::from_scale(DVec3::new(-2.0, 3.0, 1.0)));
    assert_eq!(mirrored.normals[2].cross(tip(&mirrored).truncate()) * tip(&mirrored).w, Vec3::NEG_X);
    let cut = sliced(&strip.mesh, Vec3::splat(0.1));
    assert!(cut.positions.len() > 3 && cut.tangents == vec![tip(&strip.mesh); cut.positions.len()]);

    let turn = add(&mut file, "VEC3", 5126, &[1., -1., 0.].repeat(3));
    file["meshes"][0]["primitives"][0]["targets"] = json!([{"TANGENT": turn}]);
    assert_eq!(
        tip(&loaded(&file).0.rest.skeleton().parts[0].morphed(&[1.0])),
        Vec4::new(1.0, 0.0, 0.0, -1.0)
    );
    file["meshes"][0]["primitives"][0]["attributes"]["NORMAL"] = Value::Null;
    assert_eq!(loaded(&file).0.rest.skeleton().parts[0].mesh.tangents, []);
}

#[test]
fn what_would_show_is_named_in_one_warning() {
    let mut file = dressed(json!({"emissiveTexture": {"index": 0}, "extensions": {
        "KHR_materials_sheen": {"sheenColorFactor": [0, 1, 0]},
        "KHR_materials_iridescence": {"iridescenceFactor": 0},
    }}));
    file["textures"][0] = json!({"extensions": {"KHR_texture_basisu": {"source": 0}}});
    file["extensionsUsed"] = json!(["KHR_materials_iridescence", "KHR_xmp_json_ld", "KHR_materials_fur"]);
    file["extensionsRequired"] = json!(["KHR_materials_sheen"]);
    let pointer = json!({"KHR_animation_pointer": {"pointer": "/materials/0/emissiveFactor"}});
    file["animations"][0]["channels"][0]["target"] = json!({"path": "pointer", "extensions": pointer});
    let expected = "it is shown without KTX2 textures (KHR_texture_basisu), sheen (KHR_materials_sheen), the animation \
                    of materials (KHR_animation_pointer), the extension KHR_materials_fur";
    assert_eq!(loaded(&file).1, [expected]);
    file["extensionsRequired"] = json!(["KHR_materials_fur"]);
    assert!(refusal("a.gltf", &file.to_string()).contains("needs the extension KHR_materials_fur"));
}

/// A lamp at (0, 0, z), with a cube 1 wide about the origin.
fn lamp(generator: &str, candela: f64, z: f64) -> Lamp {
    let mut file = json!({"asset": {"version": "2.0", "generator": generator}, "buffers": [], "bufferViews": [], "accessors": []});
    let cube = Solid::Cube.mesh();
    let corners = cube.triangles.as_flattened().iter().map(|&corner| cube.positions[corner as usize]);
    let corners: Vec<f64> = corners.flat_map(|it| (it.as_dvec3() / cube.bounds.size()).to_array()).collect();
    file["meshes"] =
        json!([{"primitives": [{"attributes": {"POSITION": add(&mut file, "VEC3", 5126, &corners)}}]}]);
    file["extensions"] =
        json!({"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": candela}]}});
    file["nodes"] =
        json!([{"mesh": 0}, {"translation": [0, 0, z], "extensions": {"KHR_lights_punctual": {"light": 0}}}]);
    let rest = gltf(&file).rest;
    let Shining::Lamp(lamp) = rest.skeleton().fittings.lights[0].shining(&rest) else {
        panic!("it is a sun")
    };
    lamp
}

#[test]
fn lights_that_would_white_out_the_picture_are_dimmed() {
    let on_cube = |generator, candela| f64::from(lamp(generator, candela, 100.0).color.x) / 1e4;
    assert!((on_cube("", 5e4 * PI) - 5.0).abs() < 1e-4);
    assert!((on_cube("", 5e6 * PI) - 1.0).abs() < 0.02);
    assert!((on_cube("Anim", 5e6 * PI) - 500.0).abs() < 1e-2);
    assert!((on_cube("Khronos glTF Blender I/O v4.2.57", 683.0 * 3e3 * PI) - 0.3).abs() < 1e-4);
}

#[test]
fn a_lamp_inside_its_bulb_casts_no_shadows() {
    assert_eq!([0.4, 0.6].map(|z| lamp("", 1.0, z).shadows), [false, true]);
}
