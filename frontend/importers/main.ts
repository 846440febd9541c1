// Picks a crew's files out of a chosen folder, so that the rest of the project never leaves the machine.

const YAML_FILE = /\/(agents|tasks)\.ya?ml$/;
const JSON_CREW = /\/crew\.jsonc?$/;
const JSON_AGENT = /\/agents\/[^/]+\.jsonc?$/;
const NOT_THE_PROJECT = /\/(\.[^/]*|node_modules|venv|site-packages|tests)\//;
const OF_A_CREW = /crewai|pydantic|@tool/;
const MAKES_A_CREW = /\bCrew\(/;
const YAML_NAME = /["'](?:\.\/)?([\w./-]{1,200}\.ya?ml)["']/g;

/** A project that loads its own texts may call the files anything. */
function yamlNamedIn(python: string[], files: File[]): File[] {
  const names = python.flatMap((text) => [...text.matchAll(YAML_NAME)].map(([, name]) => `/${name}`));
  const found = files.filter((file) => names.some((name) => file.webkitRelativePath.endsWith(name)));
  return found.length <= 2 ? found : [];
}

async function crewIn(folder: FileList): Promise<{ files: File[]; crews: number }> {
  const own = [...folder].filter((file) => !NOT_THE_PROJECT.test(file.webkitRelativePath));
  const named = (pattern: RegExp) => own.filter((file) => pattern.test(file.webkitRelativePath));
  const [crews, yaml] = [named(JSON_CREW), named(YAML_FILE)];
  if (crews.length) return { files: [...crews, ...named(JSON_AGENT)], crews: crews.length };
  const sources = await Promise.all(named(/\.py$/).map(async (file) => ({ file, text: await file.text() })));
  const python = sources.filter(({ text }) => OF_A_CREW.test(text));
  const inPython = Number(python.some(({ text }) => MAKES_A_CREW.test(text)));
  const code = python.map(({ text }) => text);
  const texts = yaml.length < 2 ? new Set([...yaml, ...yamlNamedIn(code, own)]) : yaml;
  return { files: [...texts, ...python.map(({ file }) => file)], crews: Math.floor(yaml.length / 2) || inPython };
}

const folder = document.querySelector<HTMLInputElement>("#folder");
const uploads = document.querySelector<HTMLInputElement>("#id_uploads");
const help = document.querySelector("#folder-help");

folder?.addEventListener("change", async () => {
  if (!folder.files || !uploads || !help) return;
  const { files, crews } = await crewIn(folder.files);
  if (crews !== 1) {
    help.textContent =
      crews > 1
        ? "This folder holds several crews. Choose the folder of one."
        : "This folder holds no crew.jsonc, no agents.yaml and tasks.yaml, and no Crew(...).";
    return;
  }
  const chosen = new DataTransfer();
  for (const file of files) chosen.items.add(file);
  uploads.files = chosen.files;
  uploads.form?.requestSubmit();
});
