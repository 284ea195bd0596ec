// Raises the version, and moves the notes in changes/ to a page in releases/.
import fs from "node:fs";

const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));
const [major, minor] = manifest.version.split(".").map(Number);
manifest.version = `${major}.${minor + 1}.0`;
fs.writeFileSync("package.json", `${JSON.stringify(manifest, null, 2)}\n`);

let page = `# ${manifest.version}\n\n`;
for (const name of fs.existsSync("changes") ? fs.readdirSync("changes") : []) {
  page += `- ${fs.readFileSync(`changes/${name}`, "utf8")}`;
  fs.rmSync(`changes/${name}`);
}
fs.mkdirSync("releases", { recursive: true });
fs.writeFileSync(`releases/${manifest.version}.md`, page);
console.log(`Released ${manifest.version}`);
