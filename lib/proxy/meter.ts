export interface Usage {
  /** Cached input included. */
  inputTokens: number;
  outputTokens: number;
  costUsd: number;
  /** The model has no known price and was counted at the highest one, or its answer ended without its usage. */
  estimated: boolean;
  model: string;
}

/** What the model proxy spends against. The caller decides where the totals live. */
export interface Meter {
  /** Asked before each model request. At zero or less the request is refused. */
  remainingUsd(): Promise<number>;
  record(usage: Usage): Promise<void>;
}
