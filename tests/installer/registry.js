// A registry on loopback, and the commands that use it.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect } from "vitest";
import { createSandbox, steps } from "../support/index.js";

const PLATFORMS = ["darwin", "linux"].flatMap((system) => [`${system}-aarch64`, `${system}-x86_64`]);

export const sha256 = (body) => createHash("sha256").update(body).digest("hex");

/** An address on loopback where nothing listens. */
export async function closedUrl() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `http://127.0.0.1:${port}`;
}

/** A shell script that becomes the scripted agent, with `$BUILD` set. */
export const agentScript = (build = "one") => `#!/bin/sh\nBUILD=${build} exec "${process.execPath}" "$@"\n`;

export class Registry {
  agents = new Map();
  /** By path: a body, or a function that answers. */
  routes = new Map([["/registry.json", (response) => response.end(JSON.stringify(this.index()))]]);

  static async open(box = createSandbox()) {
    const registry = Object.assign(new Registry(), { box });
    const server = createServer((request, response) => {
      const route = registry.routes.get(decodeURIComponent(request.url));
      if (typeof route === "function") route(response);
      else response.writeHead(route === undefined ? 404 : 200).end(route);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    box.defer(() => server.close().closeAllConnections());
    registry.url = `http://127.0.0.1:${server.address().port}`;
    return registry;
  }

  index() {
    return { version: "1.0.0", agents: [...this.agents.values()] };
  }

  publish(distribution, { id = "acme", version = "1.0.0" } = {}) {
    this.agents.set(id, { id, name: id, version, description: "An agent", distribution });
  }

  publishBinary(body, { id = "acme", version, ...fields } = {}) {
    const path = `/download-${this.routes.size}`;
    this.routes.set(path, body);
    const digest = typeof body === "function" ? undefined : sha256(body);
    const build = { archive: this.url + path, sha256: digest, cmd: "./agent", args: this.box.engine().args, ...fields };
    this.publish({ binary: Object.fromEntries(PLATFORMS.map((platform) => [platform, build])) }, { id, version });
  }

  addArgs(id = "acme", ...flags) {
    return ["engines", "add", id, `--registry=${this.url}/registry.json`, ...flags];
  }

  async add({ id, flags = [], env } = {}) {
    const { code, stdout, stderr } = await this.box.cli(this.addArgs(id, "--json", ...flags), { env });
    expect(code, stderr).toBe(0);
    return { ...JSON.parse(stdout), stderr };
  }

  /** Gives the message of an `add` that fails, and checks that it has left everything as it was. */
  async refusal({ id, flags = [], env } = {}) {
    const before = [this.stored("installed"), this.stored("files")];
    const { code, stdout, stderr } = await this.box.cli(this.addArgs(id, ...flags), { env });
    expect({ code, stdout }, stderr).toEqual({ code: 1, stdout: "" });
    expect([this.stored("installed"), this.stored("files")]).toEqual(before);
    return stderr;
  }

  stored(kind) {
    const directory = join(this.box.data, "engines", kind);
    return existsSync(directory) ? readdirSync(directory) : [];
  }

  /** A variable of the agent, as it tells it in a turn of `run`. */
  async variable(name = "BUILD", { id = "acme", env } = {}) {
    const prompt = steps({ sayEnv: name })[0].text;
    const { code, stdout, stderr } = await this.box.cli(["run", `--engine=${id}`, prompt], { env });
    expect(code, stderr).toBe(0);
    return stdout.trim();
  }
}
