import { useState } from "react";

/** Returns a header that is constant for one form, so that submitting it twice starts one run. */
export function useIdempotencyHeader() {
  // `crypto.randomUUID` requires a secure context.
  const [key] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join("-"));
  return { "idempotency-key": key };
}
