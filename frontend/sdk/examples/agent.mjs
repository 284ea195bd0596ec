// DRAFTBOX_TOKEN=$(draftbox token create --role agent --project .) node agent.mjs
import { connect, isDraftboxError } from "@draftbox/sdk";

const sandbox = await (await connect()).create({ project: "." });
await sandbox.files.write("plan.txt", "first\n");
await sandbox.snapshot("first");
await sandbox.files.write("plan.txt", "second\n");

const other = await sandbox.fork();
await sandbox.restore("first");
console.log(await sandbox.files.read("plan.txt"), await other.files.read("plan.txt"));
await other.remove({ force: true });

try {
  await sandbox.apply();
} catch (error) {
  if (!isDraftboxError(error, "forbidden")) throw error;
  // It waits for `draftbox approve`, or for an answer in the app.
  const { state } = await sandbox.askToApply({ note: "The first plan is better." });
  console.log(state);
}
