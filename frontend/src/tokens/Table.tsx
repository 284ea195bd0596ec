import { useMutation } from "@tanstack/react-query";
import { queryClient } from "../data/queries";
import { api, signOut } from "../data/session";
import { desktop } from "../desktop";
import { Button } from "../kit/Button";
import { confirm } from "../kit/Dialog";
import { visible } from "../kit/format";
import { baseName } from "../kit/hostPaths";
import { Literal } from "../kit/Text";
import { announceFailure } from "../kit/toast";
import { When } from "../kit/When";
import { roles, signInOf, type Token, tokensQuery } from "./data";

interface TableProps {
  tokens: Token[];
  /** The id of this page's own token. */
  session: string | undefined;
  /** They are all the owner's, so the columns of rights are left out. */
  signIns?: boolean;
  onRevoked?(id: string): void;
}

const nameOf = (token: Token) => signInOf(token) ?? (token.name || token.id);

export function Table({ tokens, session, signIns, onRevoked }: TableProps) {
  const { mutate } = useMutation({
    async mutationFn(id: string) {
      await (id === session ? signOut() : api().DELETE("/v1/tokens/{id}", { params: { path: { id } } }));
    },
    onSuccess: (_, id) => onRevoked?.(id),
    onError: announceFailure,
    onSettled: (_, __, id) => id !== session && queryClient.invalidateQueries(tokensQuery),
  });
  const revoke = async (token: Token) => {
    const title = (
      <>
        Revoke <Literal text={nameOf(token)} />?
      </>
    );
    const body =
      token.id === session
        ? "This signs you out here. Your sandboxes go on."
        : "It stops working at once, and its open requests end. The sandboxes that it made stay.";
    if (await confirm({ title, body, action: "Revoke", danger: true })) {
      mutate(token.id);
    }
  };
  return (
    <table className="table tokens-table">
      <thead>
        <tr>
          <th>Name</th>
          {!signIns && ["Role", "Projects", "Ceiling"].map((heading) => <th key={heading}>{heading}</th>)}
          <th className="table-when">Made</th>
          <th className="table-when">Expires</th>
          <th className="table-action">
            <span className="unseen">Actions</span>
          </th>
        </tr>
      </thead>
      <tbody>
        {tokens.toReversed().map((token) => (
          <tr key={token.id}>
            <td className="wrap tokens-name" title={token.id}>
              <Literal text={nameOf(token)} /> {token.id === session && <span className="badge">This session</span>}
            </td>
            {!signIns && <Rights token={token} />}
            <td className="table-when soft">
              <When time={token.created_at} />
            </td>
            <td className="table-when">{token.expires_at ? <When time={token.expires_at} /> : "Never"}</td>
            <td className="table-action">
              {/* The app would only be handed another. */}
              {!(desktop && token.id === session) && (
                <Button variant="quiet" aria-label={`Revoke ${visible(nameOf(token))}`} onClick={() => revoke(token)}>
                  Revoke
                </Button>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Rights({ token: { role, projects, ceiling, stdio } }: { token: Token }) {
  return (
    <>
      <td>{stdio ? "Agent, on stdio" : roles[role].title}</td>
      <td className="wrap" title={projects.map(visible).join("\n")}>
        <Literal text={projects.map(baseName).join(", ") || (role === "agent" ? "None" : "All")} />
      </td>
      <td className="wrap">{ceiling ? <Literal text={ceiling} /> : <span className="soft">–</span>}</td>
    </>
  );
}
