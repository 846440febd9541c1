// Runs each frontend/**/*.test.ts on Node's test runner, which cannot read TypeScript before Node 22.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";

const tests = readdirSync("frontend", { recursive: true }).filter((path) => path.endsWith(".test.ts"));
const outdir = mkdtempSync(join(tmpdir(), "swarmstudio-frontend-"));
const { metafile } = await build({
  entryPoints: tests.map((path) => join("frontend", path)),
  outdir,
  bundle: true,
  platform: "node",
  metafile: true,
  sourcemap: "inline",
});
const options = ["--enable-source-maps", "--test", "--test-reporter=spec"];
const { status } = spawnSync(process.execPath, [...options, ...Object.keys(metafile.outputs)], { stdio: "inherit" });
rmSync(outdir, { recursive: true });
process.exitCode = status ?? 1;
