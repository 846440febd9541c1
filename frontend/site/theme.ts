const THEMES = ["system", "light", "dark"];

const chosen = (): string => localStorage.getItem("theme") ?? "system";

export function applyTheme(): void {
  document.documentElement.dataset.theme = chosen();
  for (const button of document.querySelectorAll("[data-theme-toggle]")) button.textContent = `Theme: ${chosen()}`;
}

export function nextTheme(): void {
  localStorage.setItem("theme", THEMES[THEMES.indexOf(chosen()) + 1] ?? "system");
  applyTheme();
}
