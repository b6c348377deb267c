// Builds prompts and answers, and reads frames.

export const SCRIPT_PREFIX = "#steps ";

export const textPrompt = (text) => [{ type: "text", text }];

/** A prompt that makes the scripted agent take these steps. */
export const steps = (...list) => textPrompt(SCRIPT_PREFIX + JSON.stringify(list));

/** The result that answers a permission request. */
export const selected = (optionId) => ({ outcome: { outcome: "selected", optionId } });

export const parseLines = (text) => text.split("\n").flatMap((line) => (line.trim() ? [JSON.parse(line)] : []));

/** The ACP message of a stored frame, a followed frame, an event or a bare message. */
export const messageOf = (frame) => frame.message ?? (frame.line ? JSON.parse(frame.line) : frame);

export const paramsOf = (frames, method) =>
  frames.map(messageOf).flatMap((message) => (message.method === method ? [message.params] : []));

export const notesOf = (frames, name) => paramsOf(frames, `_runtime/${name}`);

export const updatesOf = (frames, kind) =>
  paramsOf(frames, "session/update").flatMap(({ update }) => (update?.sessionUpdate === kind ? [update] : []));

export const chunksOf = (frames) => updatesOf(frames, "agent_message_chunk").map(({ content }) => content.text);

/** Not readline: that also cuts at U+2028 on newer Nodes, and hands over the half line of a killed runtime. */
export function onLines(input, onLine) {
  let partial = "";
  input.setEncoding("utf8").on("data", (text) => {
    const lines = text.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop();
    for (const line of lines) onLine(line);
  });
}
