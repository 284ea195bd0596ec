import {
  Blocks,
  Boxes,
  HardDrive,
  HeartPulse,
  Inbox,
  KeyRound,
  Layers,
  LockKeyhole,
  Monitor,
  Moon,
  Plug,
  ScrollText,
  Server,
  ShieldCheck,
  Sun,
} from "lucide-react";

export const places = [
  { id: "sandboxes", title: "Sandboxes", icon: Boxes, key: "S" },
  { id: "inbox", title: "Inbox", icon: Inbox, key: "I" },
  { id: "connect", title: "Connect an agent", icon: Plug, key: "G" },
  { id: "profiles", title: "Profiles", icon: ShieldCheck, key: "P" },
  { id: "secrets", title: "Secrets", icon: LockKeyhole, key: "E" },
  { id: "tools", title: "Tools", icon: Blocks, key: "W" },
  { id: "images", title: "Images", icon: Layers, key: "X" },
  { id: "tokens", title: "Tokens", icon: KeyRound, key: "T" },
  { id: "audit", title: "Audit", icon: ScrollText, key: "L" },
  { id: "machines", title: "Machines", icon: Server, key: "M" },
  { id: "disk", title: "Disk", icon: HardDrive, key: "K" },
  { id: "health", title: "Health", icon: HeartPulse, key: "H" },
] as const;

export const themes = {
  system: { title: "System theme", icon: Monitor },
  light: { title: "Light theme", icon: Sun },
  dark: { title: "Dark theme", icon: Moon },
} as const;

export const themeNames = ["system", "light", "dark"] as const;
