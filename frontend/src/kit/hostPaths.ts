// Paths of the manager's computer, which may be a Windows one whatever the browser runs on.
import { quote } from "./format";

/** It starts with a drive, a share or a shortened home. Anywhere else, a backslash is part of a name. */
export function isWindowsPath(path: string): boolean {
  return /^([A-Za-z]:([\\/]|$)|\\\\|~\\)/.test(path);
}

/** A path's last name. That of a drive's root is the drive. */
export function baseName(path: string): string {
  return path.split(isWindowsPath(path) ? /[\\/]/ : "/").findLast(Boolean) ?? path;
}

/** The root of the drive that was typed, as in "d:". */
export function driveIn(typed: string): string | undefined {
  const [, letter] = /^([a-z]):[\\/]?$/i.exec(typed.trim()) ?? [];
  return letter && `${letter.toUpperCase()}:\\`;
}

/** Writes the home folder as ~. */
export function shorten(path: string, home: string | undefined): string {
  if (!home) {
    return path;
  }
  const fold = (text: string) => (isWindowsPath(home) ? text.replaceAll("\\", "/").toLowerCase() : text);
  const rest = path.slice(home.length);
  return fold(path.slice(0, home.length)) === fold(home) && /^(\/|$)/.test(fold(rest)) ? `~${rest}` : path;
}

/** A path as a shell takes it, which on Windows is PowerShell. A leading ~ is left for the shell to expand. */
export function shellPath(path: string): string {
  if (isWindowsPath(path)) {
    return `"${path.replace(/[`$"“”„]/g, "`$&").replace(/^~/, "$$HOME")}"`;
  }
  return path.startsWith("~/") ? `~/${quote(path.slice(2))}` : quote(path);
}
