/** One block of a tool's answer. `data` and `blob` are in base64. */
export type Content =
  | { type: "text"; text: string }
  | { type: "image" | "audio"; data: string; mimeType: string }
  | { type: "resource_link"; uri: string; name: string; description?: string; mimeType?: string }
  | { type: "resource"; resource: { uri: string; mimeType?: string; text?: string; blob?: string } };

export type Result = { content: Content[]; structuredContent?: unknown };

export type CallOptions = {
  /** An AbortSignal. It withdraws the question, or cancels the call. */
  signal?: { readonly aborted: boolean };
};

/** A call that has no result. */
export declare class ToolError extends Error {
  protected constructor();
  readonly server: string;
  readonly tool: string;
  readonly code: string;
  readonly hint: string;
  /** What the tool answered, if it did. */
  readonly content: Content[];
}

/** A rule or a person refused the call, or nobody answered. The tool did not run. */
export declare class ToolDenied extends ToolError {
  readonly name: "ToolDenied";
}

/** The tool reported an error. */
export declare class ToolFailed extends ToolError {
  readonly name: "ToolFailed";
}

/** The server did not start, crashed or hung, or Draftbox is away. The tool may have run. */
export declare class ToolServerDown extends ToolError {
  readonly name: "ToolServerDown";
}

/** Calls a tool by its exact name, and returns the whole result. */
export declare function call(
  server: string,
  tool: string,
  input?: { [key: string]: unknown },
  options?: CallOptions,
): Promise<Result>;

/** The text blocks, one to a line. */
export declare function textOf(content: Content[]): string;
