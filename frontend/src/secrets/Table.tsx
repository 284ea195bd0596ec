import { Ellipsis, Replace, Trash2 } from "lucide-react";
import { api } from "../data/session";
import { IconButton } from "../kit/Button";
import { confirm } from "../kit/Dialog";
import { count, formatCommand } from "../kit/format";
import { Menu, MenuItem } from "../kit/Menu";
import { Literal, Prose } from "../kit/Text";
import { announce, announceFailure } from "../kit/toast";
import { When } from "../kit/When";
import { Names } from "../profiles/Lists";
import { SandboxLinks } from "../sandboxes/Links";
import { refreshSecrets, type Secret } from "./data";

const expired = "It has expired. Replace it to use it again.";

async function revoke({ name, sandboxes, source }: Secret): Promise<void> {
  const body = (
    <div className="section">
      {sandboxes.length === 0 ? (
        <p>No sandbox has it.</p>
      ) : (
        <div>
          It stops working at once in {count(sandboxes.length, "sandbox", "sandboxes")}:
          <Names names={sandboxes} />
        </div>
      )}
      <p className="soft">
        {source === "command" ? "Its command is forgotten." : "Its value is deleted from Draftbox."} The key stays valid
        with whoever issued it, and a program that was given the real value may have kept it.
      </p>
    </div>
  );
  if (await confirm({ title: `Revoke ${name}?`, body, action: "Revoke", danger: true })) {
    await api().DELETE("/v1/secrets/{name}", { params: { path: { name } } });
    announce(`Revoked \`${name}\``);
    await refreshSecrets();
  }
}

function Source({ secret: { source, command = [] } }: { secret: Secret }) {
  if (source === "command") {
    return <Literal text={`From ${formatCommand(command).slice(0, 200)}`} />;
  }
  return source === "sign-in" ? "From a sign-in, and renewed by Draftbox" : "Stored";
}

export function Table({ secrets, onReplace }: { secrets: Secret[]; onReplace(secret: Secret): void }) {
  return (
    <table className="table roomy secrets-table">
      <thead>
        <tr>
          {["Name", "Hosts", "Sandboxes", "Last used", "Expires"].map((heading) => (
            <th key={heading}>{heading}</th>
          ))}
          <th className="table-menu">
            <span className="unseen">Actions</span>
          </th>
        </tr>
      </thead>
      <tbody>
        {secrets.map((secret) => {
          const { name, hosts, problem, used_at: used, expires_at: expiry } = secret;
          return (
            <tr key={name}>
              <td className="wrap">
                <code className="secrets-name">{name}</code>
                <p className="soft">
                  <Source secret={secret} />
                </p>
                {/* The page says once that all are locked. */}
                {problem && problem.code !== "secrets_locked" && (
                  <p className="warn">
                    <Prose text={problem.code === "secret_expired" ? expired : `${problem.message}. ${problem.hint}`} />
                  </p>
                )}
              </td>
              <td className="wrap">
                {hosts.length > 0 ? <Names names={hosts} /> : <span className="soft">None</span>}
              </td>
              <td className="wrap">
                <SandboxLinks names={secret.sandboxes} />
              </td>
              <td className="table-when soft">{used ? <When time={used} /> : "Never"}</td>
              <td className="table-when soft">{expiry ? <When time={expiry} /> : "Never"}</td>
              <td className="table-menu">
                <Menu trigger={<IconButton icon={Ellipsis} label={`Actions for ${name}`} />}>
                  {secret.source !== "sign-in" && (
                    <MenuItem icon={Replace} onSelect={() => onReplace(secret)}>
                      Replace…
                    </MenuItem>
                  )}
                  <MenuItem icon={Trash2} danger onSelect={() => revoke(secret).catch(announceFailure)}>
                    Revoke…
                  </MenuItem>
                </Menu>
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
