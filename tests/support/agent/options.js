import { parseArgs } from "node:util";

export const { values: options } = parseArgs({
  options: {
    protocol: { type: "string", default: "1" },
    dir: { type: "string" },
    reopen: { type: "string", default: "load,resume,fork" },
    steering: { type: "boolean", default: false },
    signIn: { type: "string", default: "never" },
    login: { type: "boolean", default: false },
    on: { type: "string", default: "{}" },
  },
});

/** Steps to run before a method is answered, by method; those under `start` run at launch. */
export const hooks = JSON.parse(options.on);

export const canReopenBy = (way) => options.dir !== undefined && options.reopen.split(",").includes(way);
