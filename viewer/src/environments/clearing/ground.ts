import { type Material, Vector3 } from "three";

/** Returns the decorative terrain height; the simulation is 2D. East is +x and north is -z. */
function computeGroundHeight(east: number, north: number) {
  const distanceFromCenter = Math.hypot(east, north);
  const undulation =
    Math.sin(east * 0.07 + 1) * Math.cos(north * 0.06) + 0.5 * Math.sin((east + north) * 0.13);
  const distancePastEdge = Math.max(0, Math.max(Math.abs(east), Math.abs(north)) - 64);
  return (
    undulation * Math.min(1.3, Math.max(0, distanceFromCenter - 16) / 16) +
    distancePastEdge * (0.22 + 0.09 * undulation)
  );
}

export const projectOntoGround = (east: number, north: number): [number, number, number] => [
  east,
  computeGroundHeight(east, north),
  -north,
];

/** Shader uniform: the followed survivor's x, z and sight radius. A radius of 0 disables the mask. */
export const visibilityUniform = { value: new Vector3() };

/** Patches a material's shader to desaturate fragments outside the sight radius. */
export const applyVisibilityMask: Material["onBeforeCompile"] = (shader) => {
  shader.uniforms.visibility = visibilityUniform;
  shader.vertexShader = `varying vec2 ground;\n${shader.vertexShader}`.replace(
    "#include <project_vertex>",
    `#include <project_vertex>
    vec4 localPosition = vec4(transformed, 1.0);
    #ifdef USE_INSTANCING
      localPosition = instanceMatrix * localPosition;
    #endif
    ground = (modelMatrix * localPosition).xz;`,
  );
  shader.fragmentShader = `varying vec2 ground;\nuniform vec3 visibility;\n${shader.fragmentShader}`.replace(
    "#include <dithering_fragment>",
    `if (visibility.z > 0.0) {
      float edgeDistance = distance(ground, visibility.xy) - visibility.z;
      vec3 grey = vec3(0.03, 0.05, 0.06) + 0.26 * dot(gl_FragColor.rgb, vec3(0.3, 0.5, 0.2));
      gl_FragColor.rgb = mix(gl_FragColor.rgb, grey, 0.92 * smoothstep(-0.5, 2.5, edgeDistance));
      gl_FragColor.rgb += 0.2 * smoothstep(0.3, 0.0, abs(edgeDistance));
    }`,
  );
};
