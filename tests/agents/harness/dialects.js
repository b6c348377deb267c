// The four model APIs that the agents speak.
//
// `read` turns a request into `{messages: [{from: "user" | "model" | "tool", text}], tools: [name]}`.
// `events` turns a reply, `{id, words}` or `{id, call: {name, input}}`, into the data of server-sent events.
// `words` is an async iterable, which the script can hold open.

export const USAGE = { input: 200, output: 25 };
const TOTAL_TOKENS = USAGE.input + USAGE.output;

const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n");
const speaker = (role) => (role === "assistant" || role === "model" ? "model" : "user");
const blocksOf = (content) => (typeof content === "string" ? [{ text: content }] : content);

const anthropicMessages = {
  path: /\/messages$/,
  read: ({ messages, tools = [] }) => ({
    tools: tools.map(({ name }) => name),
    messages: messages.flatMap(({ role, content }) =>
      blocksOf(content).map((block) =>
        block.type === "tool_result"
          ? { from: "tool", text: textOf(block.content) }
          : { from: speaker(role), text: block.text ?? "" },
      ),
    ),
  }),
  async *events({ id, words, call }, { model }) {
    const usage = { input_tokens: USAGE.input, output_tokens: 0 };
    const opening = (content_block) => ({ type: "content_block_start", index: 0, content_block });
    const piece = (delta) => ({ type: "content_block_delta", index: 0, delta });
    yield { type: "message_start", message: { id, type: "message", role: "assistant", model, content: [], usage } };
    if (call) {
      yield opening({ type: "tool_use", id: `call_${id}`, name: call.name, input: {} });
      yield piece({ type: "input_json_delta", partial_json: JSON.stringify(call.input) });
    } else {
      yield opening({ type: "text", text: "" });
      for await (const text of words) yield piece({ type: "text_delta", text });
    }
    yield { type: "content_block_stop", index: 0 };
    const delta = { stop_reason: call ? "tool_use" : "end_turn" };
    yield { type: "message_delta", delta, usage: { output_tokens: USAGE.output } };
    yield { type: "message_stop" };
  },
};

const openAiResponses = {
  path: /\/responses$/,
  read: ({ input, tools = [] }) => ({
    tools: [...tools, ...input.flatMap((item) => item.tools ?? [])]
      .flatMap((tool) => tool.tools ?? tool)
      .map(({ name }) => name),
    messages: input.map((item) =>
      item.type === "function_call_output"
        ? { from: "tool", text: textOf(item.output) }
        : { from: speaker(item.role ?? "model"), text: textOf(item.content) },
    ),
  }),
  async *events({ id, words, call }) {
    const output = (stage, item) => ({ type: `response.output_item.${stage}`, output_index: 0, item: { id, ...item } });
    yield { type: "response.created", response: { id } };
    if (call) {
      const { name, input } = call;
      yield output("done", { type: "function_call", call_id: `call_${id}`, name, arguments: JSON.stringify(input) });
    } else {
      let text = "";
      yield output("added", { type: "message", role: "assistant", content: [] });
      for await (const delta of words) {
        text += delta;
        yield { type: "response.output_text.delta", item_id: id, output_index: 0, content_index: 0, delta };
      }
      yield output("done", { type: "message", role: "assistant", content: [{ type: "output_text", text }] });
    }
    const usage = { input_tokens: USAGE.input, output_tokens: USAGE.output, total_tokens: TOTAL_TOKENS };
    yield { type: "response.completed", response: { id, usage } };
  },
};

const openAiChat = {
  path: /\/chat\/completions$/,
  read: ({ messages, tools = [] }) => ({
    tools: tools.map((tool) => tool.function.name),
    messages: messages.map(({ role, content }) => ({
      from: role === "tool" ? role : speaker(role),
      text: textOf(content),
    })),
  }),
  async *events({ id, words, call }) {
    const chunk = (choice) => ({ id, choices: [{ index: 0, delta: {}, ...choice }] });
    if (call) {
      const target = { name: call.name, arguments: JSON.stringify(call.input) };
      yield chunk({ delta: { tool_calls: [{ index: 0, id: `call_${id}`, type: "function", function: target }] } });
    } else {
      for await (const content of words) yield chunk({ delta: { content } });
    }
    const usage = { prompt_tokens: USAGE.input, completion_tokens: USAGE.output, total_tokens: TOTAL_TOKENS };
    yield { ...chunk({ finish_reason: call ? "tool_calls" : "stop" }), usage };
  },
};

const geminiContent = {
  path: /:streamGenerateContent$/,
  read: ({ contents, tools = [] }) => ({
    tools: tools.flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
    messages: contents.flatMap(({ role, parts }) =>
      parts.map(({ functionResponse, text = "" }) =>
        functionResponse
          ? { from: "tool", text: JSON.stringify(functionResponse.response) }
          : { from: speaker(role), text },
      ),
    ),
  }),
  async *events({ words, call }) {
    const candidate = (part, rest) => ({ candidates: [{ content: { role: "model", parts: [part] }, ...rest }] });
    if (!call) for await (const text of words) yield candidate({ text });
    const last = call ? { functionCall: { name: call.name, args: call.input } } : { text: "" };
    yield {
      ...candidate(last, { finishReason: "STOP" }),
      usageMetadata: {
        promptTokenCount: USAGE.input,
        candidatesTokenCount: USAGE.output,
        totalTokenCount: TOTAL_TOKENS,
      },
    };
  },
};

export const DIALECTS = [anthropicMessages, openAiResponses, openAiChat, geminiContent];
