import type { Schemas } from "./index.js";

/** The manager's own codes. A machine adds others, such as "bwrap_missing". */
export type ErrorCode =
  | "conflict"
  | "denied_by_policy"
  | "disk_cap"
  | "forbidden"
  | "idempotency_key_reused"
  | "internal"
  | "invalid_image"
  | "invalid_mount"
  | "invalid_profile"
  | "invalid_project"
  | "invalid_request"
  | "key_needed"
  | "machine_off"
  | "machine_unreachable"
  | "name_taken"
  | "newer_data"
  | "not_found"
  | "overloaded"
  | "queue_full"
  | "rate_limited"
  | "registry_denied"
  | "registry_unreachable"
  | "secret_expired"
  | "secret_failed"
  | "secrets_locked"
  | "setup_failed"
  | "signed_out"
  | "too_large"
  | "tool_failed"
  | "tool_server_failed"
  | "tool_timeout"
  | "unapplied_changes"
  | "unauthorized"
  | "unavailable"
  | "unsupported"
  | "untrusted_profile"
  | "version_mismatch"
  | "wrong_state"
  | (string & {});

type Problem = Omit<Schemas["Error"], "title">;

/** A refusal by the manager, or with status 0 a failure before any answer. */
export class DraftboxError extends Error {
  override readonly name = "DraftboxError";
  readonly status: number;
  /** A stable name for this kind of failure, such as "not_found". */
  readonly code: ErrorCode;
  /** The fix. The cause is the message. */
  readonly hint: string;
  /** The seconds after which the manager asks for another try, if it does. */
  readonly retryAfter?: number;

  constructor(problem: Problem, options?: { cause?: unknown; retryAfter?: number }) {
    super(problem.detail, options);
    this.status = problem.status;
    this.code = problem.code;
    this.hint = problem.hint;
    this.retryAfter = options?.retryAfter;
  }
}

/** Tells whether what was thrown is a {@link DraftboxError}, and has one of the codes if any are given. */
export function isDraftboxError(error: unknown, ...codes: ErrorCode[]): error is DraftboxError {
  return error instanceof DraftboxError && (codes.length === 0 || codes.includes(error.code));
}

/** A failure that the SDK itself finds. */
export function failure(code: ErrorCode, detail: string, hint: string, cause?: unknown): DraftboxError {
  return new DraftboxError({ status: 0, code, detail, hint }, cause === undefined ? undefined : { cause });
}

export function retryAfterOf(response: Response): number | undefined {
  const header = response.headers.get("Retry-After") ?? "";
  return /^\d+$/.test(header) ? Number(header) : undefined;
}

export async function refusalOf(response: Response): Promise<DraftboxError> {
  if (response.headers.get("Content-Type")?.startsWith("application/problem+json")) {
    return new DraftboxError(await response.json(), { retryAfter: retryAfterOf(response) });
  }
  const { status } = response;
  await response.body?.cancel();
  const hint = "Check that the endpoint is Draftbox's.";
  return new DraftboxError({ status, code: "internal", detail: `the server answered ${status}`, hint });
}
