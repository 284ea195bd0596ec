import { CommandLine } from "../kit/Copy";

export function Usage({ server }: { server: string }) {
  return (
    <section className="section" aria-label="Using them">
      <h2>Using them</h2>
      <p className="soft prose">
        Name a server under <code>tools</code> in a <a href="#/profiles">profile</a>, or give it to one sandbox:
      </p>
      <CommandLine text={`draftbox create --tool ${server}`} />
      <p className="soft prose">
        Inside, JavaScript imports <code>draftbox-tools</code>, Python imports <code>draftbox_tools</code>, and a shell
        runs <code>draftbox-tool</code>.
      </p>
    </section>
  );
}
