// Bundles each frontend/<part>/main.ts(x) as static/js/<part>.js. Name parts to build only those.
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, parse } from "node:path";
import { build } from "esbuild";

/** These are ES modules. What they load with `import()` goes into static/js/<part>/, and is fetched when needed. */
const SPLIT = ["designer"];

const entryOf = (part) => [`frontend/${part}/main.ts`, `frontend/${part}/main.tsx`].find(existsSync);
const named = process.argv.slice(2);
const parts = named.length > 0 ? named : readdirSync("frontend").filter(entryOf);

for (const part of parts) {
  if (!entryOf(part)) throw new Error(`There is no frontend/${part}/main.ts or main.tsx.`);
}

const outdir = process.env.BUNDLE_DIR ?? "static/js";
const optionsFor = (group) => ({
  entryPoints: Object.fromEntries(group.map((part) => [part, entryOf(part)])),
  outdir,
  bundle: true,
  minify: true,
  target: "es2022",
  jsx: "automatic",
  define: { "process.env.NODE_ENV": '"production"' },
  logOverride: { "direct-eval": "silent" },
  logLevel: "warning",
});

/**
 * esbuild tells chunks apart by a hash, which would rename the committed files at every change.
 * A chunk is named after its module instead, and shared code after the modules that are loaded with it.
 */
function stableNames(outputs, part) {
  const files = Object.entries(outputs).filter(([, { entryPoint }]) => entryPoint !== entryOf(part));
  const lazy = files.filter(([, { entryPoint }]) => entryPoint);
  const moduleOf = ({ entryPoint }) => parse(entryPoint).name;
  const chunks = files.filter(([path]) => basename(dirname(path)) === part);
  const names = chunks.map(([path, output]) => {
    const users = lazy.filter(([, { imports }]) => imports.some((imported) => imported.path === path));
    const name = output.entryPoint
      ? moduleOf(output)
      : ["shared", ...users.map(([, user]) => moduleOf(user))].join("-");
    return [basename(path), name + parse(path).ext];
  });
  if (new Set(names.map(([, name]) => name)).size < names.length) throw new Error(`Chunks share a name: ${names}`);
  return names;
}

async function buildSplit(part) {
  const split = { format: "esm", splitting: true, chunkNames: `${part}/[name]-[hash]`, metafile: true, write: false };
  const { outputFiles, metafile } = await build({ ...optionsFor([part]), ...split });
  const names = stableNames(metafile.outputs, part);
  const renamed = (text) => names.reduce((next, [hashed, stable]) => next.replaceAll(hashed, stable), text);
  rmSync(`${outdir}/${part}`, { recursive: true, force: true });
  mkdirSync(`${outdir}/${part}`, { recursive: true });
  for (const { path, text } of outputFiles) writeFileSync(renamed(path), renamed(text));
}

await build({ ...optionsFor(parts.filter((part) => !SPLIT.includes(part))), format: "iife" });
for (const part of parts.filter((part) => SPLIT.includes(part))) await buildSplit(part);
