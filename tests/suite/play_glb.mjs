// node play_glb.mjs FILE TIME...
// Prints what Khronos's validator finds in a GLB, and the bounds of its vertices at each time as three.js plays it.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

// Only `require` looks in NODE_PATH.
const require = createRequire(import.meta.url);
const loader = pathToFileURL(require.resolve("three/examples/jsm/loaders/GLTFLoader.js"));
const { GLTFLoader } = await import(loader);
const { AnimationMixer, Box3 } = await import(new URL("../../../build/three.module.js", loader));

const [file, ...times] = process.argv.slice(2);
const bytes = new Uint8Array(readFileSync(file));
const { issues } = await require("gltf-validator").validateBytes(bytes);
const { scene, animations } = await new GLTFLoader().parseAsync(bytes.buffer, "");
const mixer = new AnimationMixer(scene);
animations.forEach((clip) => mixer.clipAction(clip).play());
const bounds = times.map((time) => {
  mixer.setTime(Number(time));
  scene.updateMatrixWorld(true);
  const { min, max } = new Box3().setFromObject(scene, true);
  return [...min, ...max];
});
console.log(JSON.stringify({ faults: issues.messages.filter((it) => it.severity < 2), bounds }));
