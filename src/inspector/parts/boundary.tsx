import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { messageOf } from "../../protocol/errors.js";
import { Failure } from "./small.js";

/** Agents' frames are not validated. One that cannot be drawn costs its own place, and not the page. */
export function Boundary({ children }: { children: ComponentChildren }): ComponentChildren {
  const [error] = useErrorBoundary();
  return error ? <Failure error={`This cannot be shown (${messageOf(error)}). The wire has its frames.`} /> : children;
}
