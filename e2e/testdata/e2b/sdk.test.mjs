// One process runs them all, in this order.
import "./help.mjs";
import "./sandboxes.mjs";
import "./commands.mjs";
import "./files.mjs";
import "./walls.mjs";
