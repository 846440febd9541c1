// Bundles each frontend/<part>/main.ts(x) as static/js/<part>.js. Name parts to build only those.
import { existsSync, readdirSync } from "node:fs";
import { build } from "esbuild";

const entryOf = (part) => [`frontend/${part}/main.ts`, `frontend/${part}/main.tsx`].find(existsSync);
const named = process.argv.slice(2);
const parts = named.length > 0 ? named : readdirSync("frontend").filter(entryOf);

for (const part of parts) {
  if (!entryOf(part)) throw new Error(`There is no frontend/${part}/main.ts or main.tsx.`);
}

await build({
  entryPoints: Object.fromEntries(parts.map((part) => [part, entryOf(part)])),
  outdir: process.env.BUNDLE_DIR ?? "static/js",
  bundle: true,
  minify: true,
  format: "iife",
  target: "es2022",
  jsx: "automatic",
  define: { "process.env.NODE_ENV": '"production"' },
  logOverride: { "direct-eval": "silent" },
  logLevel: "info",
});
