type WebGlSupport = "none" | "software" | "hardware";

let cachedSupport: WebGlSupport | undefined;

export const getWebGlSupport = () => (cachedSupport ??= detectWebGlSupport());

function detectWebGlSupport(): WebGlSupport {
  const context = document.createElement("canvas").getContext("webgl2");
  if (!context) return "none";
  const debugInfo = context.getExtension("WEBGL_debug_renderer_info");
  const renderer = String(context.getParameter(debugInfo?.UNMASKED_RENDERER_WEBGL ?? context.RENDERER));
  context.getExtension("WEBGL_lose_context")?.loseContext();
  return /swiftshader|llvmpipe|software|basic render/i.test(renderer) ? "software" : "hardware";
}
