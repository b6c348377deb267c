import { Acp } from "../../protocol/acp.js";
import type { JsonObject, OpenRequest, ParamsOf, RequestOption } from "../../protocol/generated/types.js";
import { asArray, asObject, asString } from "../../protocol/json.js";
import { withSessions } from "../control/runtime.js";
import { listFrom, type Source, shortenerOf } from "../control/source.js";
import type { ControlOptions } from "../declare/shared.js";
import { nameOf, oneLine, relativeTime } from "../output/format.js";
import { print, printJson, printLines, tell } from "../output/print.js";
import { toolCallDetails, verbatim } from "../output/request.js";
import { paint } from "../output/style.js";

type Verb = "approve" | "reject";

interface AnswerOptions extends ControlOptions {
  option?: string;
  sequence?: number;
  content?: JsonObject;
}

const optionLine = ({ optionId, name, kind }: RequestOption): string =>
  `  --option ${oneLine(optionId)}: ${oneLine(name)}${kind === optionId ? "" : ` (${oneLine(kind)})`}`;

function formLines(params: unknown): string[] {
  const { url, requestedSchema } = asObject(params);
  const fields = Object.entries(asObject(asObject(requestedSchema).properties));
  return [
    ...(typeof url === "string" ? [verbatim(url, "  url: ")] : []),
    ...fields.map(([name, schema]) => verbatim(`${name}: ${JSON.stringify(schema)}`, "  field ")),
  ];
}

async function describe(source: Source, request: OpenRequest, id: string): Promise<string> {
  const { sessionId, sequence, openedAt, toolCall, options, params } = request;
  const session = await source.call("getSession", { sessionId });
  // The request's `title` is cut to fit a notification.
  const titles = [asObject(params).title, toolCall ? toolCall.title : asObject(params).message].flatMap(
    (title) => asString(title) ?? [],
  );
  return [
    `${paint("bold", oneLine(id))}  --sequence ${sequence}  ${paint("dim", relativeTime(openedAt))}  ${oneLine(nameOf(session), 60)}`,
    paint("dim", `  ${oneLine(session.engine)} in ${oneLine(session.cwd)}`),
    ...[...new Set(titles)].map((title) => paint("yellow", verbatim(title, "  "))),
    ...(toolCall ? toolCallDetails(toolCall, process.stdout) : formLines(params)),
    ...(options ?? []).map((option) => paint("dim", optionLine(option))),
  ].join("\n");
}

export async function approvals(prefix: string | undefined, options: ControlOptions): Promise<void> {
  const requests = await listFrom(options, async (source) => {
    const open = await source.call("openRequests", {
      sessionId: prefix === undefined ? prefix : await source.resolve(prefix),
    });
    if (options.json || open.length === 0) return open;
    const shorten = await shortenerOf(source);
    const blocks = await Promise.all(open.map((request) => describe(source, request, shorten(request.sessionId))));
    await printLines([blocks.join("\n\n")]);
    return open;
  });
  if (options.json) await printJson(requests);
  else if (requests.length === 0) tell("nothing waits for an answer");
}

function chooseRequest(open: OpenRequest[], sessionId: string, wanted: number | undefined): OpenRequest {
  const found = open.filter(({ sequence }) => sequence === (wanted ?? sequence));
  // A subagent numbers its own frames, so its request may have the sequence of one of its parent's.
  const own = wanted === undefined ? [] : found.filter((request) => request.sessionId === sessionId);
  const [request, another] = own.length > 0 ? own : found;
  if (request && !another) return request;
  if (open.length === 0) throw new Error(`session ${sessionId} has no open request`);
  const problem = request ? `${found.length} requests are open` : `no request is open at sequence ${wanted}`;
  const choices = open.map(
    (one) => `  ${oneLine(one.sessionId)} --sequence ${one.sequence}: ${oneLine(one.title ?? "")}`,
  );
  throw new Error([`${problem}, so nothing was answered; choose one of`, ...choices].join("\n"));
}

function chooseOption(verb: Verb, offered: RequestOption[], wanted: string | undefined): string {
  const [once, opposite] = verb === "approve" ? ["allow_once", "reject"] : ["reject_once", "allow"];
  const fitting = offered.filter(({ kind }) => !kind.startsWith(opposite));
  const [option, another] = fitting.filter(({ optionId, kind }) =>
    wanted === undefined ? kind === once : optionId === wanted,
  );
  // Several ways to say yes are the answers to a question. Any way to say no is safe.
  if (option && !(another && verb === "approve")) return option.optionId;
  const problem =
    wanted === undefined
      ? `the request has ${option ? "several options" : "no option"} to ${verb} once`
      : `${wanted} is no option to ${verb} with`;
  const choices = fitting.length > 0 ? "choose one of" : "`acp-runtime cancel` ends the turn";
  throw new Error([`${problem}, so nothing was answered; ${choices}`, ...fitting.map(optionLine)].join("\n"));
}

function answerTo(
  request: OpenRequest,
  verb: Verb,
  { option, content }: AnswerOptions,
): Pick<ParamsOf<"answer">, "optionId" | "result"> {
  const isForm = request.method === Acp.elicit;
  if (isForm ? option !== undefined : content) {
    throw new Error(`the request takes ${isForm ? "--content, not --option" : "--option, not --content"}`);
  }
  if (!isForm) return { optionId: chooseOption(verb, request.options ?? [], option) };
  if (verb === "reject") return { result: { action: "decline" } };
  const schema = asObject(asObject(request.params).requestedSchema);
  const [fields, given] = [Object.keys(asObject(schema.properties)), Object.keys(content ?? {})];
  const unknown = fields.length > 0 && given.find((name) => !fields.includes(name));
  const missing = asArray(schema.required).find((name) => !given.includes(name as string));
  const problem =
    (!content && fields.length > 0 && "the request is a form") ||
    (unknown && `the form has no field ${unknown}`) ||
    (missing && `the form needs ${missing}`);
  if (!problem) return { result: { action: "accept", content } };
  throw new Error(`${problem}, so nothing was answered; give --content, a JSON object with: ${fields.join(", ")}`);
}

export function answer(verb: Verb, prefix: string, options: AnswerOptions): Promise<void> {
  return withSessions([prefix], options, async (client, [asked = ""]) => {
    const request = chooseRequest(await client.call("openRequests", { sessionId: asked }), asked, options.sequence);
    const { sessionId, sequence, title } = request;
    const given = answerTo(request, verb, options);
    await client.call("answer", { sessionId, sequence, ...given });
    if (options.json) await printJson({ sessionId, sequence, title, ...given });
    else await print(`${verb === "approve" ? "approved" : "rejected"}: ${oneLine(title ?? "a request")}\n`);
  });
}
