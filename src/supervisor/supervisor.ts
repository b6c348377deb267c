import { type CommandLine, commandLineOf } from "../packaging/own-files.js";
import type { Launch } from "../protocol/generated/types.js";
import type { Log } from "../protocol/log.js";
import { type Spawned, SupervisedProcess } from "./agent-process.js";
import { type Command, commandFor, type Environment, locateEngine } from "./command.js";
import { type Engines, withInstalled } from "./engines.js";
import type { Installs } from "./installs.js";
import { LeaseFile } from "./leases.js";
import { Monitor } from "./monitor.js";
import { spawnAgent } from "./spawn.js";
import { operatingSystem } from "./system/index.js";
import type { AgentProcess, ExitStatus, Launcher, ProcessEvents } from "./types.js";
import { Watchdog } from "./watchdog/watchdog.js";

export interface SupervisorOptions {
  engines: Engines;
  /** Read at each use, since agents are added and removed while the runtime runs. */
  installs?: Installs;
  /** What agents inherit. */
  baseEnv: Environment;
  /** Whoever passes it holds the lock on its directory. */
  leaseFile: string;
  /** Open files that no child may inherit. */
  privateFiles: readonly string[];
  log: Log;
  /** By default the package's own. */
  watchdogCommand?: CommandLine;
}

/** Launches agents as real processes, and sees to it that none outlives the runtime. */
export class Supervisor implements Launcher {
  readonly #watchdog: Watchdog;
  readonly #monitor: Monitor;
  readonly #swept: Promise<void>;
  /** Of installs that were replaced or removed while an agent ran from them. */
  #deletions: Promise<void> = Promise.resolve();

  constructor(private readonly options: SupervisorOptions) {
    const { privateFiles, log, watchdogCommand = commandLineOf("watchdog") } = options;
    const system = operatingSystem(privateFiles);
    const leaseFile = new LeaseFile(options.leaseFile, system, log);
    this.#watchdog = new Watchdog(watchdogCommand, privateFiles, log);
    this.#monitor = new Monitor(system, this.#watchdog, leaseFile, log);
    this.#swept = leaseFile.sweep();
  }

  launch(launch: Launch, events: ProcessEvents & { onPorts(): void }): AgentProcess {
    const { installs, baseEnv, privateFiles, log } = this.options;
    const engines = this.#engines();
    const command = commandFor(launch, engines, baseEnv);
    const folder = engines.get(launch.engine)?.manifest?.folder;
    const release = folder === undefined ? undefined : installs?.hold(folder);
    const onExit = (status: ExitStatus): void => {
      this.#deletions = Promise.all([this.#deletions, release?.()]).then(() => {});
      events.onExit(status);
    };
    // A session must not be reopened while its former agent lives.
    const spawn = (onSpawn: (spawned: Spawned) => void): Promise<number> =>
      this.#swept.then(() =>
        spawnAgent(command, { privateFiles, system: this.#monitor.system }, (child, mark) =>
          onSpawn({ child, mark, releasePipes: this.#watchdog.holdPipesOf(child) }),
        ),
      );
    const agent = new SupervisedProcess(command.env, spawn, { ...events, onExit }, this.#monitor, log);
    if (release) agent.spawned.catch(release);
    return agent;
  }

  commandFor(launch: Launch): Command {
    return commandFor(launch, this.#engines(), this.options.baseEnv);
  }

  engines(): { engine: string; available: boolean }[] {
    return Array.from(this.#engines(), ([name, engine]) => ({
      engine: name,
      available: locateEngine(name, engine, this.options.baseEnv).path !== undefined,
    }));
  }

  async close(): Promise<void> {
    await this.#swept;
    this.#watchdog.guard([]);
    await Promise.all([this.#watchdog.ended, this.#deletions]);
  }

  #engines(): Engines {
    const { engines, installs } = this.options;
    return installs ? withInstalled(engines, installs) : engines;
  }
}
