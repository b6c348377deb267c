const LOOK_EVERY_MS = 500;

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

export function watchParent(pid: number, onGone: () => void): void {
  const isOurParent = process.ppid === pid;
  setInterval(() => {
    // A dead parent that nobody has waited for still exists, but we have been given another.
    if (!exists(pid) || (isOurParent && process.ppid !== pid)) onGone();
  }, LOOK_EVERY_MS).unref();
}
