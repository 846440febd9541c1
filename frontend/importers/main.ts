// Picks a crew's two files out of a chosen folder, so that the rest of the project never leaves the machine.

const CREW_FILE = /^(agents|tasks)\.ya?ml$/;
const NOT_THE_PROJECT = /\/(\.[^/]*|node_modules|venv|site-packages)\//;

function crewFiles(folder: FileList): File[] {
  return [...folder].filter((file) => CREW_FILE.test(file.name) && !NOT_THE_PROJECT.test(file.webkitRelativePath));
}

const folder = document.querySelector<HTMLInputElement>("#folder");
const uploads = document.querySelector<HTMLInputElement>("#id_uploads");
const help = document.querySelector("#folder-help");

folder?.addEventListener("change", () => {
  if (!folder.files || !uploads || !help) return;
  const files = crewFiles(folder.files);
  if (files.length !== 2) {
    help.textContent =
      files.length > 2
        ? "This folder holds several crews. Choose the folder of one."
        : "This folder holds no agents.yaml and tasks.yaml.";
    return;
  }
  const chosen = new DataTransfer();
  for (const file of files) chosen.items.add(file);
  uploads.files = chosen.files;
  uploads.form?.requestSubmit();
});
