import type { DataOption } from "../declare/shared.js";

export interface RunOptions extends DataOption {
  engine?: string;
  engines?: string;
  session?: string;
  switchAccount?: true;
  approve?: "all" | "none";
  maxCost?: number;
  maxSeconds?: number;
}
