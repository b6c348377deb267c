/** On Windows, `Path` and `PATH` are one variable. */
export const variableKey = (name: string): string => (process.platform === "win32" ? name.toUpperCase() : name);
