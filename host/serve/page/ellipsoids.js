// Draws the 95% regions of the positions with three.js, all in one call.

import { regionOf } from "./beliefs.js";
import { inSpace } from "./scene.js";
import * as THREE from "./three.module.js";

/** Smaller ellipsoids would hide behind their marks. */
const LEAST_PIXELS = 1.5;
/** Up to this many are drawn with fine meshes. */
const FEW = 256;

const vertexShader = `
  attribute vec4 tint;
  varying vec4 colour;
  varying vec3 facing;
  varying vec3 sight;
  void main() {
    vec3 x = instanceMatrix[0].xyz, y = instanceMatrix[1].xyz, z = instanceMatrix[2].xyz;
    // The cofactors turn normals as the inverse transpose does.
    facing = normalMatrix * normalize(mat3(cross(y, z), cross(z, x), cross(x, y)) * position);
    vec4 seen = modelViewMatrix * instanceMatrix * vec4(position, 1.0);
    sight = -seen.xyz;
    colour = tint;
    gl_Position = projectionMatrix * seen;
  }`;

const fragmentShader = `
  varying vec4 colour;
  varying vec3 facing;
  varying vec3 sight;
  void main() {
    vec3 normal = normalize(facing);
    float rim = 1.0 - abs(dot(normal, normalize(sight)));
    float light = 0.75 + 0.35 * dot(normal, vec3(-0.4, 0.7, 0.6));
    gl_FragColor = vec4(colour.rgb * light, colour.a * (0.35 + 0.6 * rim * rim));
  }`;

export class Ellipsoids {
  #renderer;
  #scene = new THREE.Scene();
  #camera = new THREE.PerspectiveCamera();
  #material = new THREE.ShaderMaterial({
    vertexShader,
    fragmentShader,
    transparent: true,
    depthTest: false,
  });
  #mesh = null;
  #capacity = 0;

  /** Throws without WebGL. Calls `restored` when the browser has taken it away and given it back. */
  constructor(canvas, restored) {
    this.#renderer = new THREE.WebGLRenderer({ canvas, alpha: true, antialias: true });
    canvas.addEventListener("webglcontextrestored", restored);
  }

  #reserve(count) {
    const capacity = count <= FEW ? FEW : 2 ** Math.ceil(Math.log2(count));
    if (capacity === this.#capacity) return;
    if (this.#mesh) {
      this.#scene.remove(this.#mesh);
      this.#mesh.geometry.dispose();
    }
    // Later versions of three.js have dropped the first name.
    const Sphere = THREE.SphereBufferGeometry ?? THREE.SphereGeometry;
    const geometry = capacity === FEW ? new Sphere(1, 32, 16) : new Sphere(1, 10, 6);
    geometry.rotateX(Math.PI / 2);
    geometry.setAttribute(
      "tint",
      new THREE.InstancedBufferAttribute(new Float32Array(4 * capacity), 4),
    );
    this.#mesh = new THREE.InstancedMesh(geometry, this.#material, capacity);
    this.#mesh.frustumCulled = false;
    this.#scene.add(this.#mesh);
    this.#capacity = capacity;
  }

  /**
   * The GPU's float32 is good to half a metre on a map, so it gets pixels from the view's centre.
   */
  #place({ things, magnify }, { centre, scale, width, height }) {
    const shapes = [];
    for (const { blobs, colour } of things) {
      for (const { weight, mean, covariance } of blobs) {
        const [xx, yx, yy, zx, zy, zz] = regionOf(covariance, 3).map((value) =>
          value * magnify * scale
        );
        const size = Math.max(xx, Math.hypot(yx, yy), Math.hypot(zx, zy, zz));
        const offset = inSpace(mean).map((value, i) => (value - centre[i]) * scale);
        if (size < LEAST_PIXELS || Math.hypot(...offset) - size > 4 * (width + height)) continue;
        // Positions of fewer coordinates get a little thickness.
        const thick = (value) => Math.max(value, 0.5);
        const channels = [1, 3, 5].map((i) => parseInt(colour.slice(i, i + 2), 16) / 255);
        shapes.push({
          matrix: [thick(xx), yx, zx, 0, 0, thick(yy), zy, 0, 0, 0, thick(zz), 0, ...offset, 1],
          tint: [...channels, (0.15 + 0.85 * weight) * Math.min(1, 30 / size)],
        });
      }
    }
    this.#reserve(shapes.length);
    const { instanceMatrix, geometry: { attributes: { tint } } } = this.#mesh;
    shapes.forEach((shape, i) => {
      instanceMatrix.array.set(shape.matrix, 16 * i);
      tint.array.set(shape.tint, 4 * i);
    });
    instanceMatrix.needsUpdate = tint.needsUpdate = true;
    this.#mesh.count = shapes.length;
  }

  /** `view.axes` are the camera's right, up and back; `view.distance` is in heights. */
  draw(picture, view) {
    const { width, height, axes: [, up, back], distance } = view;
    this.#place(picture, view);
    const away = distance * height;
    const fov = 2 * Math.atan(0.5 / distance) * 180 / Math.PI;
    const camera = Object.assign(this.#camera, {
      fov,
      aspect: width / height,
      near: away / 50,
      far: away * 50,
    });
    camera.position.fromArray(back).multiplyScalar(away);
    camera.up.fromArray(up);
    camera.lookAt(0, 0, 0);
    camera.updateProjectionMatrix();
    const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
    const canvas = this.#renderer.domElement;
    if (canvas.width !== across || canvas.height !== down) {
      this.#renderer.setSize(across, down, false);
    }
    this.#renderer.render(this.#scene, camera);
  }
}
