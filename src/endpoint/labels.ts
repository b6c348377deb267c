// What editors know of a session and the journal does not: its roots, and whether it is archived. Labels keep both.
import { createHash } from "node:crypto";
import type { Client } from "../client/index.js";
import type { Labels } from "../protocol/generated/types.js";
import { asArray, asObject, tryParse } from "../protocol/json.js";
import type { Agents } from "./agents.js";
import { realDirectory } from "./directories.js";

export const ARCHIVED = "acp/archived";
export const ROOTS = "acp/additionalDirectories";
const MAX_LABEL_CHARACTERS = 1024;

export interface LabelDependencies {
  client: Pick<Client, "call">;
  agents: Pick<Agents, "write">;
}

/** The label for the roots in an opening request. A list too long for a label is kept as a digest, to compare by. */
export function rootsLabelFor(params: unknown): string | undefined {
  const roots = asArray(asObject(params).additionalDirectories).map((root) => realDirectory(String(root)));
  if (roots.length === 0) return undefined;
  const text = JSON.stringify(roots);
  return text.length <= MAX_LABEL_CHARACTERS ? text : `sha256:${createHash("sha256").update(text).digest("hex")}`;
}

export const rootsOf = (labels: Labels): string[] => asArray(tryParse(labels[ROOTS] ?? "[]")).map(String);

/** `undefined` removes it. */
export async function setLabel(
  { client, agents }: LabelDependencies,
  sessionId: string,
  name: string,
  value: string | undefined,
): Promise<void> {
  const { agentId, labels: before } = await client.call("getSession", { sessionId });
  const { [name]: old, ...others } = before;
  if (old === value) return;
  const labels = value === undefined ? others : { ...others, [name]: value };
  const configure = (): Promise<null> => client.call("configureSession", { sessionId, labels });
  await (agentId === null ? configure() : agents.write(agentId, configure));
}
