/** HTML that swarmstudio.markup has rendered and cleaned. */
export function Markup({ html }: { html: string }) {
  // biome-ignore lint/security/noDangerouslySetInnerHtml: the server cleans it with nh3
  return <div className="prose" dir="auto" dangerouslySetInnerHTML={{ __html: html }} />;
}
