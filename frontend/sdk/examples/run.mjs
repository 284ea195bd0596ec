import { connect } from "@draftbox/sdk";

const draftbox = await connect();
const sandbox = await draftbox.create({ project: "." });
try {
  const { exit_code, stdout } = await sandbox.run(["sort"], { input: "pear\napple\n" });
  console.log(exit_code, stdout);

  await sandbox.run("echo hello | tee hello.txt", { onOutput: ({ text }) => process.stdout.write(text) });
  console.log(await sandbox.diff());
  await sandbox.apply();
} finally {
  await sandbox.remove({ force: true });
}
