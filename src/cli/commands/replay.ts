import type { JournalReader } from "../../journal/reader.js";
import { Acp, acpFailure, acpResult, sessionIdOf } from "../../protocol/acp.js";
import { AcpErrorCode, ErrorCode } from "../../protocol/errors.js";
import { kindOf } from "../../protocol/frame.js";
import type { JsonObject } from "../../protocol/generated/types.js";
import { NAME, VERSION } from "../../protocol/identity.js";
import { asNumber, asObject, isObject, tryParse } from "../../protocol/json.js";
import { FRAME_SIZE_LIMIT, MAX_FRAME_BYTES } from "../../protocol/limits.js";
import { LineSplitter } from "../../protocol/lines.js";
import { type Catalog, EMPTY_CATALOG } from "../../runstate/catalog.js";
import { Entries } from "../../store/entries.js";
import { readFrames } from "../../store/reading.js";
import type { StoredSession } from "../../store/sessions.js";
import type { DataOption } from "../declare/shared.js";
import { resolveSession, withReader } from "../open.js";
import { tell } from "../output/print.js";
import { Peer } from "../replay/peer.js";
import { Player } from "../replay/player.js";
import { cuesOf } from "../replay/script.js";

const INFO = { name: `${NAME} replay`, version: VERSION };

class ReplayAgent {
  readonly peer = new Peer();
  readonly #players = new Map<unknown, Player>();
  readonly #recordedVersion: number;
  readonly #catalog: Catalog;
  #version: number;

  constructor(
    private readonly journal: JournalReader,
    private readonly session: StoredSession,
    private readonly speed: number,
  ) {
    this.#recordedVersion = this.#version = Entries.origin.get(journal, session.log)?.abilities?.protocolVersion ?? 1;
    this.#catalog = Entries.catalog.get(journal, session.log) ?? EMPTY_CATALOG;
  }

  fail(id: unknown, code: number, message: string): void {
    void this.peer.send(acpFailure(id, { code, message }));
  }

  onLine(line: string): void {
    const message = tryParse(line);
    const kind = isObject(message) ? kindOf(message) : "other";
    if (kind === "response") this.peer.onResponse(asObject(message));
    else if (kind === "request") this.#onRequest(asObject(message));
    else if (kind === "other") this.fail(null, AcpErrorCode.parse, "the line is not a JSON-RPC message");
    else if (asObject(message).method === Acp.cancel)
      this.#players.get(sessionIdOf(asObject(message).params))?.cancel();
  }

  #onRequest({ id, method, params }: JsonObject): void {
    const answer = (result: JsonObject): void => void this.peer.send(acpResult(id, result));
    const player = this.#players.get(sessionIdOf(params));
    if (method === Acp.initialize) answer(this.#initialize(asNumber(asObject(params).protocolVersion) ?? 1));
    else if (method === Acp.newSession) {
      const created = this.#newPlayer();
      answer({ sessionId: created.sessionId, ...this.#settings() });
      void created.play();
    } else if (
      method !== Acp.prompt &&
      method !== Acp.close &&
      method !== Acp.setMode &&
      method !== Acp.setConfigOption
    ) {
      this.fail(id, ErrorCode.unknownMethod, `a replay has no method ${method}`);
    } else if (!player)
      this.fail(id, AcpErrorCode.notFound, `unknown session ${sessionIdOf(params)}; session/new makes one`);
    else if (method === Acp.prompt) player.prompt(id);
    else if (method === Acp.close) {
      player.cancel();
      this.#players.delete(player.sessionId);
      answer({});
    } else answer(method === Acp.setMode ? {} : { configOptions: this.#settings().configOptions ?? [] });
  }

  #initialize(asked: number): JsonObject {
    const protocolVersion = Math.max(1, Math.min(asked, this.#recordedVersion));
    this.#version = protocolVersion;
    if (protocolVersion >= 2) return { protocolVersion, info: INFO, capabilities: { session: {} } };
    return { protocolVersion, agentInfo: INFO, agentCapabilities: {}, authMethods: [] };
  }

  /** The two versions spell these differently. */
  #settings(): JsonObject {
    const { modes, configOptions } = this.#catalog;
    if (this.#version !== this.#recordedVersion) return {};
    return {
      ...(modes?.availableModes !== undefined && { modes }),
      ...(configOptions.length > 0 && { configOptions }),
    };
  }

  #newPlayer(): Player {
    const player = new Player(this.peer, {
      recordedId: this.session.state.sessionId,
      recordedVersion: this.#recordedVersion,
      version: this.#version,
      speed: this.speed,
      cues: cuesOf(readFrames(this.journal, this.session)),
    });
    this.#players.set(player.sessionId, player);
    return player;
  }
}

export async function replay(id: string, options: DataOption & { speed: number }): Promise<void> {
  await withReader(options, async (journal) => {
    const agent = new ReplayAgent(journal, resolveSession(journal, id), options.speed);
    if (process.stdin.isTTY)
      tell("replay is an ACP agent, and waits for a client on stdin; `acp-runtime show` is for people");
    const onOverflow = (): void => agent.fail(null, AcpErrorCode.parse, FRAME_SIZE_LIMIT);
    const splitter = new LineSplitter({ onLine: (line) => agent.onLine(line), onOverflow }, MAX_FRAME_BYTES);
    for await (const chunk of process.stdin) splitter.push(chunk);
    splitter.end();
    await new Promise((resolve) => process.stdout.write("", resolve));
  });
  // A turn may be in the middle of a long pause.
  process.exit();
}
