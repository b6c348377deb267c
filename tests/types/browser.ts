import type * as library from "acp-runtime/client";
import { type Client, connect } from "acp-runtime/client";
import { expectTypeOf } from "vitest";

expectTypeOf<keyof typeof library>().toEqualTypeOf<
  | "connect"
  | "contentText"
  | "ErrorCode"
  | "RuntimeError"
  | "hasReason"
  | "isConnectionLost"
  | "messageOf"
  | "needsSignIn"
>();
expectTypeOf(await connect("wss://host", { token: "t" })).toEqualTypeOf<Client>();
