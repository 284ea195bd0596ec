// How numbers, times and commands read, the same on every screen.

export function formatBytes(bytes: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let [value, unit] = [bytes, 0];
  for (; Math.round(value) >= 1024 && unit < units.length - 1; unit++) {
    value /= 1024;
  }
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${units[unit]}`;
}

export function formatDuration(seconds: number): string {
  if (seconds < 0.9995) {
    return `${Math.max(Math.round(seconds * 1000), 0)} ms`;
  }
  const whole = Math.round(seconds);
  if (whole < 60) {
    return `${seconds < 10 ? Number(seconds.toFixed(1)) : whole} s`;
  }
  const pair = (size: number, unit: string, smallSize: number, smallUnit: string) => {
    const rest = Math.floor((whole % size) / smallSize);
    return `${Math.floor(whole / size)} ${unit}${rest ? ` ${rest} ${smallUnit}` : ""}`;
  };
  if (whole < 3600) {
    return pair(60, "min", 1, "s");
  }
  return whole < 86400 ? pair(3600, "h", 60, "min") : pair(86400, "d", 3600, "h");
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** The time of day for today, and the date too for any other. */
export function formatTime(time: string | number): string {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? clock : calendar).format(date);
}

export function count(n: number, noun: string, plural = `${noun}s`): string {
  return `${n.toLocaleString()} ${n === 1 ? noun : plural}`;
}

/** One word of a command. Backslashes go outside the quotes too, since fish reads them as escapes inside. */
export function quote(word: string): string {
  return /^(?![%=])[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replace(/['\\]/g, "'\\$&'")}'`;
}

/** An argv as it would be typed in a shell. None is the user's shell. */
export function formatCommand(argv: string[]): string {
  return argv.length === 0 ? "shell" : argv.map(quote).join(" ");
}

// Controls, what reorders or hides text, and the surrogates that stand for bytes which are not UTF-8.
const invisible = /([\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}])/u;
const escapes: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\u001b": "\\e" };

/** Splits text so that each odd part is the escape of one invisible character. */
export function splitInvisible(text: string): string[] {
  return text.split(invisible).map((part, i) => {
    if (i % 2 === 0) {
      return part;
    }
    const code = part.codePointAt(0) ?? 0;
    const isByte = code < 0x80 || (code >= 0xdc80 && code <= 0xdcff);
    return (
      escapes[part] ?? (isByte ? `\\x${(code & 0xff).toString(16).padStart(2, "0")}` : `\\u{${code.toString(16)}}`)
    );
  });
}

/** Text from a sandbox, for an attribute or a title. In a page, use Literal. */
export function visible(text: string): string {
  return splitInvisible(text).join("");
}

/** Splits text so that each odd part is one character that is not plain ASCII: its code, after itself if it has a shape. */
export function splitBeyondAscii(text: string): string[] {
  return text.split(/([^ -~])/u).map((part, i) => {
    if (i % 2 === 0 || invisible.test(part)) {
      return visible(part);
    }
    const shape = /[\p{M}\p{Z}\p{Default_Ignorable_Code_Point}]/u.test(part) ? "" : part;
    return `${shape}\\u{${part.codePointAt(0)?.toString(16)}}`;
  });
}
