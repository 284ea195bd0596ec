// An SSH host for a world: a real sshd on loopback that sees none of the world's files, behind a link that can be cut.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { checkout, type World } from "./world";

/** The system's, or the one that build/sshd.sh has unpacked. */
function findSSHD(): string {
  const found = ["/usr/sbin/sshd", "/usr/bin/sshd", join(checkout, "build/tools/sshd/sshd")].find(existsSync);
  if (!found) {
    throw new Error("There is no sshd. Run build/sshd.sh, as `make test` does.");
  }
  return found;
}

/** Its alias is "far". Nothing of the real user's is read, there or here. */
export async function withSSHD(world: World) {
  const [dir, sshd, { uid, gid, username }] = [join(world.root, "host"), findSSHD(), userInfo()];
  const home = join(dir, "home");
  mkdirSync(home, { recursive: true });
  const write = (path: string, ...lines: string[]) => {
    writeFileSync(path, `${lines.join("\n")}\n`);
    return path;
  };
  const newKey = (path: string) => {
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", path], { env: world.env });
    return world.read(`${path}.pub`);
  };
  const [key, hostKey, knownHosts] = [join(world.root, "key"), join(dir, "key"), join(world.root, "known_hosts")];
  const hostLine = `far ${newKey(hostKey)}`;
  const helpers = Object.entries({ SshdSessionPath: "sshd-session", SshdAuthPath: "sshd-auth" })
    .map(([option, name]) => [option, join(dirname(sshd), name)] as const)
    .filter(([, path]) => existsSync(path));
  const settings = write(
    join(dir, "sshd_config"),
    `HostKey ${hostKey}`,
    `AuthorizedKeysFile ${write(join(dir, "authorized_keys"), newKey(key))}`,
    "StrictModes no",
    "PasswordAuthentication no",
    "KbdInteractiveAuthentication no",
    ...helpers.map((pair) => pair.join(" ")),
  );
  const passwd = write(
    join(dir, "passwd"),
    `${username}:x:${uid}:${gid}::${home}:/bin/sh`,
    "sshd:x:65533:65533::/run/sshd:/bin/false",
  );
  const mounts = [
    "--dev-bind",
    "/",
    "/",
    "--tmpfs",
    world.root,
    "--bind",
    dir,
    dir,
    "--ro-bind",
    passwd,
    "/etc/passwd",
  ];
  // Root's sshd wants an empty folder, and an account that is not locked.
  const shadow = write(join(dir, "shadow"), "root:*:::::::");
  const forRoot = uid === 0 ? ["--tmpfs", "/run", "--dir", "/run/sshd", "--ro-bind", shadow, "/etc/shadow"] : [];
  const env = { PATH: world.env.PATH, LD_LIBRARY_PATH: join(dirname(sshd), "lib") };

  const open = new Set<Socket>();
  let up = true;
  // As from inetd, so that no sshd outlasts its connection.
  const link = createServer((socket) => {
    socket.on("error", () => {});
    if (!up) {
      socket.destroy();
      return;
    }
    const args = [...mounts, ...forRoot, sshd, "-i", "-f", settings, "-E", join(dir, "log")];
    const { stdin, stdout } = spawn("bwrap", args, { cwd: "/", env, stdio: ["pipe", "pipe", "ignore"] });
    stdin.on("error", () => {});
    socket.pipe(stdin);
    stdout.pipe(socket);
    open.add(socket);
    socket.on("close", () => {
      open.delete(socket);
      stdin.destroy();
      stdout.destroy();
    });
  });
  // It stays for the world's shutdown, which comes after the test.
  await once(link.listen(0, "127.0.0.1").unref(), "listening");
  const config = write(
    join(world.home, "ssh config"),
    "HostName 127.0.0.1",
    `Port ${(link.address() as AddressInfo).port}`,
    `User ${username}`,
    "HostKeyAlias far",
    `IdentityFile ${key}`,
    "IdentityAgent none",
    `UserKnownHostsFile ${write(knownHosts)}`,
    "GlobalKnownHostsFile /dev/null",
  );
  return {
    config,
    home,
    /** Until then, its host key is not known. */
    trust: () => void write(knownHosts, hostLine),
    cut() {
      up = false;
      for (const socket of open) {
        socket.destroy();
      }
    },
    mend() {
      up = true;
    },
  };
}
