// The SDK as a browser gets it. Nothing here may import from ./node.
import type { components } from "./schema.js";

/** The API's types by name, as in `Schemas["Sandbox"]`. */
export type Schemas = components["schemas"];

export { type Client, type ClientOptions, createClient } from "./client.js";
export { type ConnectOptions, connect } from "./connect.js";
export type { CreateOptions, Draftbox } from "./draftbox.js";
export { DraftboxError, type ErrorCode, isDraftboxError } from "./errors.js";
export { type EventHandlers, type EventOptions, followEvents } from "./events.js";
export type { Files } from "./files.js";
export { type StartOptions, startMachine } from "./machines.js";
export { encodeText } from "./query.js";
export type { Abortable } from "./retry.js";
export type { Chunk, EndedRun, Run } from "./run.js";
export type { Sandbox } from "./sandbox.js";
export type { Command, CommandOptions, RunOptions, RunResult, SpawnOptions, TerminalOptions } from "./spawn.js";
export { type AttachOptions, attachRun, type ConnectionState, type RunHandlers, type RunStream } from "./stream.js";
export type { Connect, SocketOptions } from "./stream-socket.js";
