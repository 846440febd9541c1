// Picks a crew's files out of a chosen folder, so that the rest of the project never leaves the machine.

const YAML_FILE = /\/(agents|tasks)\.ya?ml$/;
const JSON_CREW = /\/crew\.jsonc?$/;
const JSON_AGENT = /\/agents\/[^/]+\.jsonc?$/;
const NOT_THE_PROJECT = /\/(\.[^/]*|node_modules|venv|site-packages)\//;

function crewIn(folder: FileList): { files: File[]; crews: number } {
  const own = [...folder].filter((file) => !NOT_THE_PROJECT.test(file.webkitRelativePath));
  const named = (pattern: RegExp) => own.filter((file) => pattern.test(file.webkitRelativePath));
  const [crews, yaml] = [named(JSON_CREW), named(YAML_FILE)];
  if (crews.length) return { files: [...crews, ...named(JSON_AGENT)], crews: crews.length };
  return { files: yaml, crews: yaml.length / 2 };
}

const folder = document.querySelector<HTMLInputElement>("#folder");
const uploads = document.querySelector<HTMLInputElement>("#id_uploads");
const help = document.querySelector("#folder-help");

folder?.addEventListener("change", () => {
  if (!folder.files || !uploads || !help) return;
  const { files, crews } = crewIn(folder.files);
  if (crews !== 1) {
    help.textContent =
      crews > 1
        ? "This folder holds several crews. Choose the folder of one."
        : "This folder holds no crew.jsonc, and no agents.yaml and tasks.yaml.";
    return;
  }
  const chosen = new DataTransfer();
  for (const file of files) chosen.items.add(file);
  uploads.files = chosen.files;
  uploads.form?.requestSubmit();
});
